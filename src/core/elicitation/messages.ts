import * as z from "zod/mini";
import type { Elicitation } from "./elicitation.ts";
import type { FormValues } from "./form.ts";

const values = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]));

export const elicitationIntents = [
  z.object({ type: z.literal("fillForm"), id: z.int(), values }),
  z.object({ type: z.literal("answerElicitation"), id: z.int(), action: z.enum(["accept", "decline", "cancel"]) }),
] as const;

export interface OpenElicitation {
  id: number;
  request: Elicitation;
  /** What the person has entered. The host keeps it, so it outlives the page. */
  values: FormValues;
  /** By field key. There are none until the person first tries to send. */
  problems: [key: string, problem: string][];
  /** How many times sending was refused. */
  refusals: number;
}

export interface ElicitationSlices {
  /** The questions that wait for the person, oldest first. */
  elicitations: OpenElicitation[];
}
