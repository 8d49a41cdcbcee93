import * as z from "zod/mini";

/** How a session's last turn came out, where that is worth a word. A turn is `running` until its end is recorded. */
const endingSchema = z.enum(["running", "failed", "cutShort", "passed", "checkChanged", "gaveUp"]);

export type Ending = z.infer<typeof endingSchema>;

export const summarySchema = z.object({
  id: z.string(),
  agentId: z.string(),
  agentName: z.string(),
  cwd: z.string(),
  additionalDirectories: z.array(z.string()),
  /** The person's own folder, if `cwd` is in a worktree of it. */
  project: z.optional(z.string()),
  /** The work that it goes on with. Without it, the session began a work, which has the session's id. */
  workId: z.optional(z.string()),
  /** The agent's own id for the session, by which it goes on. */
  agentSessionId: z.optional(z.string()),
  /** The agent advertised `session/delete` when it last ran. */
  agentDeletes: z.optional(z.boolean()),
  /** From the agent, or else the start of the first prompt. */
  title: z.optional(z.string()),
  /** From the person. It wins over `title`. */
  name: z.optional(z.string()),
  pinned: z.optional(z.boolean()),
  /** It is Edit Here's, and has never been opened as a chat. */
  chatless: z.optional(z.boolean()),
  unread: z.optional(z.boolean()),
  /** One that a later release has added is read as none. */
  ending: z.optional(z.catch(z.optional(endingSchema), undefined)),
  /** What earlier releases stored in place of `ending`. */
  failed: z.optional(z.boolean()),
  /** What was still to review when the session was last open. */
  unreviewed: z.optional(z.object({ files: z.number(), added: z.number(), removed: z.number() })),
  /** When it was first stored, or a turn last began or ended, in milliseconds since 1970. */
  updatedAt: z.number(),
});

/** What a list needs to know about a session. */
export type Summary = z.infer<typeof summarySchema>;

const TITLE_LENGTH = 80;
const SHORT_NAME_LENGTH = 20;

export function workIdOf({ id, workId }: Pick<Summary, "id" | "workId">): string {
  return workId ?? id;
}

export function titleOf({ name, title }: Pick<Summary, "name" | "title">): string {
  return name ?? title ?? "New session";
}

/** One line of bounded length, or undefined if the text has nothing to show. */
export function toTitle(text: string, length = TITLE_LENGTH): string | undefined {
  const characters = [
    ...text
      .trimStart()
      .slice(0, 8 * TITLE_LENGTH)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  if (characters.length <= length) return characters.join("") || undefined;
  return `${characters.slice(0, length - 1).join("")}…`;
}

/** Such as "Gemini" for "Gemini CLI". An account's name stays. */
export function shortAgentName(name: string): string {
  return toTitle(name.replace(/ (?:Agent|CLI|Code)\b/g, ""), SHORT_NAME_LENGTH) ?? name;
}

/** Pinned sessions first, then the most recent. */
export function byPinAndAge(a: Summary, b: Summary): number {
  return Number(b.pinned ?? false) - Number(a.pinned ?? false) || b.updatedAt - a.updatedAt;
}
