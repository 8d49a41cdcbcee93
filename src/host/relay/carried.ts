import * as z from "zod/mini";
import { MASK } from "../../base/mask.ts";
import { hideInArguments } from "../../core/agents/find-secrets.ts";
import type { FormValues } from "../../core/elicitation/form.ts";
import { grantSchema } from "../../core/permissions/grant.ts";
import type { AgentLaunch } from "../agents/catalog.ts";
import type { Draft } from "../composer/draft.ts";
import type { Found } from "../running/look.ts";
import type { Call } from "../running/sort-processes.ts";

const texts = z.array(z.string());

/**
 * What a session knows only for as long as its agent's process runs. The relay holds it in memory for the next window,
 * which may be of a later release. It may hold secrets, so only what `forDisk` gives of it is ever written.
 */
export const carriedSchema = z.object({
  agent: z.object({ launch: z.custom<AgentLaunch>(), protocol: z.literal([1, 2]), sessionId: z.string() }),
  /** All that the masker knows. */
  secrets: z.optional(texts),
  /** The latest turn that the agent was given. */
  turn: z.optional(
    z.object({ id: z.string(), by: z.optional(z.string()), isFirst: z.boolean(), isStopped: z.boolean() }),
  ),
  /** The unfinished calls that are ours and not the agent's. They end with their window. */
  ownCalls: z.optional(texts),
  queueRuns: z.optional(z.boolean()),
  /** The person's prompts that are in the running turn, and the id of one that is on its way to steer it. */
  promptsInTurn: z.optional(z.array(z.custom<Draft>())),
  steering: z.optional(z.string()),
  /** What the person has entered in each open form, by a hash of that form. */
  forms: z.optional(z.record(z.string(), z.custom<FormValues>())),
  /** The side question that is being answered. */
  sideQuestion: z.optional(z.custom<Draft>()),
  /** Also those of the agent's "always" options that end with its process. */
  grants: z.optional(z.array(grantSchema)),
  /** In the sandbox: the hosts of the agent's provider, and those that the person has allowed until their next prompt. */
  providers: z.optional(texts),
  hostsAllowedOnce: z.optional(texts),
  /** `acpHost.sandbox.allowedHosts` as it was when the sandbox started. It reaches those without asking the window. */
  hostsAtStart: z.optional(texts),
  /** The keys and denied files that its sandbox has hidden. */
  covers: z.optional(z.array(z.tuple([z.string(), z.string()]))),
  /** What the agent has left running, and the calls that may have left more, as of the time `at`. */
  running: z.optional(
    z.object({
      firstPromptAt: z.number(),
      found: z.array(z.custom<Found>()),
      calls: z.array(z.custom<Call>()),
      at: z.number(),
    }),
  ),
});

export type Carried = z.infer<typeof carriedSchema>;

/** What it takes to read an agent's last words. A file from an earlier release has all values, and so the secrets. */
export const forDiskSchema = z.extend(z.pick(carriedSchema, { turn: true, forms: true, secrets: true }), {
  agent: z.omit(carriedSchema.shape.agent, { launch: true }),
  running: z.optional(z.object({ found: z.array(z.object({ command: z.string(), ports: z.array(z.number()) })) })),
});

export type ForDisk = z.infer<typeof forDiskSchema>;

/** The relay masks the known secrets in it. A key in a form that is still open is not known yet. */
export function forDisk({ agent, turn, forms = {}, running }: Partial<Carried>): ForDisk | undefined {
  const masked = mapValues(forms, (values) => mapValues(values, withoutKey));
  return forDiskSchema.safeParse({ agent, turn, forms: masked, running }).data;
}

function withoutKey(value: FormValues[string], field: string): FormValues[string] {
  const [, masked = ""] = hideInArguments([`--${field}`, `${value}`], () => MASK);
  return masked === `${value}` ? value : masked;
}

function mapValues<T>(record: Record<string, T>, map: (value: T, key: string) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}
