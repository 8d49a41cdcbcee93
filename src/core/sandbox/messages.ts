import * as z from "zod/mini";

export const sandboxIntents = [
  z.object({ type: z.literal("showSandbox") }),
  z.object({ type: z.literal("answerHost"), host: z.string(), answer: z.enum(["once", "always", "refuse"]) }),
] as const;

export interface SandboxSlices {
  /**
   * Only for a confined session. `hosts` are those that wait for an answer, each with its port. With `hasOwnLoopback`,
   * no browser reaches its servers.
   */
  sandbox: { hosts: string[]; hasOwnLoopback: boolean };
}
