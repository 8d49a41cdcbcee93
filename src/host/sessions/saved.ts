import * as z from "zod/mini";
import { log } from "../../base/log.ts";
import { commentSchema } from "../../core/comments/comment.ts";
import { interruptionSchema } from "../../core/continuing/interruption.ts";
import { grantSchema } from "../../core/permissions/grant.ts";
import type { Attached } from "../composer/draft.ts";

const id = z.optional(z.string());
const texts = z.array(z.string());
const attachment = z.object({ id: z.string(), label: z.string(), source: z.object({ kind: z.string() }) });
const attachments = z.array(z.custom<Attached>((value) => attachment.safeParse(value).success));

/**
 * All that a session stores beside its transcript. Each key is a file, so that a keystroke does not write a pasted image
 * again. A secret in a value is sealed on disk, and comes back as it was.
 */
const schemas = {
  /** The person's own title. It is stored in the summary, where a secret is masked for good. */
  name: z.string(),
  draftText: z.string(),
  draftAttachments: attachments,
  /** The queued or sent prompt that has taken the draft's place, and what the person has made of it. */
  edited: z.object({ queuedId: id, turnId: id }),
  editText: z.string(),
  editAttachments: attachments,
  queue: z.array(z.object({ id: z.string(), text: z.string(), attachments, restoreTo: id, problem: id })),
  "interruption.v1": interruptionSchema,
  following: z.literal(true),
  /** The rule book checks each rule, and says what is wrong with it. */
  "permissionRules.v1": z.array(z.unknown()),
  /** The agent's "always" options that the person chose, and that may outlive its process. */
  "grants.v1": z.array(grantSchema),
  /** The id of a rewind, from before it touches a file until the conversation has followed. */
  rewinding: z.string(),
  "comments.v1": z.array(commentSchema),
  /** The conversation goes with each prompt, until the agent has taken one. */
  needsHandOver: z.literal(true),
  /** The id of the session that this one was forked or continued from. */
  cameFrom: z.string(),
  /** The conversation that this session goes on from. */
  inherited: z.object({ parts: texts, files: texts, trimmed: z.boolean() }),
  /** For a hand-over, since the list to review forgets a file once it is kept. */
  changedFiles: texts,
};

export type Saved = { [Key in keyof typeof schemas]: z.infer<(typeof schemas)[Key]> };

/** A fork copies what belongs to the conversation, and not what the person was about to do. */
export const FORKED = ["inherited", "changedFiles"] as const satisfies (keyof Saved)[];

/** A value that does not fit its key is left out here, and stays on disk. */
export function parseSaved(stored: Readonly<Record<string, unknown>>): Partial<Saved> {
  const fitting = Object.entries(schemas).flatMap(([key, schema]) => {
    if (stored[key] === undefined) return [];
    if (schema.safeParse(stored[key]).success) return [[key, stored[key]]];
    log.warn(`A session's stored "${key}" is damaged, and was left out.`);
    return [];
  });
  return Object.fromEntries(fitting);
}
