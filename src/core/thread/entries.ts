import type { Content } from "../content.ts";
import type { CutOff } from "../continuing/interruption.ts";
import type { FileEdit } from "../edits/file-edit.ts";

/** One row of a transcript. */
export type Entry = MessageEntry | ToolEntry | PlanEntry | NoticeEntry | CompactionEntry | SubagentEntry | TurnEndEntry;

interface Nested {
  /** The id of the subagent, or of the tool call, whose work this is. */
  parentId?: string | undefined;
}

export type Role = "user" | "agent" | "thought";

/**
 * Who a prompt is from. All but `person` are ours: one that goes on with work that was cut off, one that makes room in
 * the agent's context, a question beside the work, such as for a commit message, and a failed check of `/until`.
 */
export type Purpose = "person" | "continue" | "compact" | "aside" | "round";

export interface MessageEntry extends Nested {
  type: "message";
  role: Role;
  id?: string | undefined;
  content: Content[];
  /** Set on a prompt that began a turn here, unlike one that steered a turn or that an agent replayed. */
  turnId?: string | undefined;
  /** When the person sent it, in milliseconds since 1970. An agent's replay does not say. */
  at?: number | undefined;
  /** Set on a prompt of ours. */
  purpose?: Exclude<Purpose, "person"> | undefined;
  /** The ids of the review comments that went with a prompt. They are its last block. */
  comments?: string[] | undefined;
}

export type ToolKind =
  "read" | "edit" | "delete" | "move" | "search" | "execute" | "think" | "fetch" | "switch_mode" | "other";

/** `cancelled` also marks a call that its turn left unfinished. */
export type ToolStatus = "pending" | "in_progress" | "completed" | "failed" | "cancelled";

export interface ToolEntry extends Nested {
  type: "tool";
  id: string;
  title: string;
  kind: ToolKind;
  status: ToolStatus;
  content: ToolContent[];
  locations: ToolLocation[];
  input?: unknown;
  output?: unknown;
  /** The whole shell command and its folder, wherever the agent put them. A title can differ from it. */
  command?: string | undefined;
  cwd?: string | undefined;
  /** The last diffs that `content` held, once the agent has replaced them with something else. */
  proposal?: ToolDiff[] | undefined;
  /** Added by the host: what the call changed in the real files. */
  edits?: FileEdit[] | undefined;
  permission?: PermissionOutcome | undefined;
  /** While it runs, the agent can stop it without ending the turn. */
  stoppable?: boolean | undefined;
  /** Its agent calls it completed whether or not it succeeded. */
  mayHaveFailed?: boolean | undefined;
  /** The person ran it, with `!` or `/until`. */
  byPerson?: boolean | undefined;
}

export type ToolContent = Content | ToolDiff | ToolTerminal;

/** A whole file, a fragment or a hunk. A long one is cut to its hunks when its turn ends. A new file has no `oldText`. */
export interface ToolDiff {
  type: "diff";
  path: string;
  oldText?: string | undefined;
  newText: string;
  /** Where `oldText` starts in the file, counting from 1, if the agent said. */
  line?: number | undefined;
  /** The file is deleted, and `newText` is empty. */
  deleted?: boolean | undefined;
}

/** An event names only the id. In a thread, the reducer keeps the rest up to date. */
export interface ToolTerminal {
  type: "terminal";
  id: string;
  output?: string | undefined;
  truncated?: boolean | undefined;
  exit?: ExitStatus | undefined;
}

export interface ExitStatus {
  code?: number | undefined;
  signal?: string | undefined;
}

export interface ToolLocation {
  path: string;
  line?: number | undefined;
}

export interface PermissionOutcome {
  decision: "allowed" | "rejected" | "withdrawn";
  /** The name of the agent's option that answered. */
  option?: string | undefined;
  /** Describes the rule that answered, when no person did. */
  rule?: string | undefined;
  /** On this answer the agent ends its turn, as if it had been stopped. */
  endsTurn?: boolean | undefined;
}

export interface PlanEntry extends Nested {
  type: "plan";
  id: string;
  items?: PlanItem[] | undefined;
  markdown?: string | undefined;
  path?: string | undefined;
  /** Entries are never taken out, since an entry's index is its identity. */
  removed?: boolean | undefined;
}

export interface PlanItem {
  text: string;
  status: "pending" | "in_progress" | "completed";
  priority?: string | undefined;
}

export interface NoticeEntry extends Nested {
  type: "notice";
  severity: "quiet" | "info" | "warning" | "error";
  title: string;
  detail?: string | undefined;
  /** The conversation goes on from an earlier place here. What it leaves stays in the thread. */
  rewind?: Rewound | undefined;
  /** The `/until` of this id has ended here. One that was stopped has no verdict. */
  until?: { id: string; verdict?: Verdict | undefined } | undefined;
  /** Lines in the manner of a unified diff, to show below the detail. */
  diff?: string | undefined;
}

/** With `checkChanged`, the check passed after the agent had changed its tests, script or configuration. */
export type Verdict = "passed" | "checkChanged" | "gaveUp";

export interface Rewound {
  id: string;
  /** To before the prompt that is this many back, or to the end of the attempt that another rewind left. */
  to: { promptsBack: number } | { attempt: string };
  /** The turns whose changes were undone already, and stay so on a return. */
  undone: string[];
  /** The agent's session that holds the attempt which is left, and the session of ours that began it. */
  left?: { agentSession: string; owner: string } | undefined;
}

export interface CompactionEntry extends Nested {
  type: "compaction";
  id: string;
  status: ToolStatus;
  summary: Content[];
  error?: string | undefined;
}

export interface SubagentEntry extends Nested {
  type: "subagent";
  id: string;
  title: string;
  description?: string | undefined;
  status: ToolStatus;
  stoppable?: boolean | undefined;
}

export interface TurnEndEntry {
  type: "turnEnd";
  /** `end_turn`, `cancelled`, `max_tokens`, `max_turn_requests`, `refusal`, `error`, or what else the agent said. */
  reason: string;
  error?: string | undefined;
  usage?: TurnUsage | undefined;
  /** The reducer derives this from the agent's reports of usage. No event has it. */
  took?: Took;
  /** Where the agent can fork that session of its own so that the copy ends before this turn. */
  cursor?: { sessionId: string; id: string } | undefined;
  /** The ids of the tool calls and subagents that go on after the turn. */
  background?: string[] | undefined;
  /** The agent, its account and its model, as they were when the prompt left. Missing if it never did. */
  by?: string | undefined;
  /** In milliseconds since 1970. Missing where the end was not seen, and in older journals. */
  at?: number | undefined;
  /** The ids of the turn's prompts that the agent never had. */
  undelivered?: string[] | undefined;
  /** The turn did not get to its end, and its work waits to go on. */
  cutOff?: CutOff | undefined;
}

export interface Took {
  /** One amount for each currency. */
  cost?: Cost[];
  /** The agent's total for its session after the turn. */
  total?: Cost;
  /** The tightest of the limits that rose, with the share that was used before and after. */
  limit?: { name: string; from: number; used: number } | undefined;
}

export interface Cost {
  amount: number;
  currency: string;
}

export interface TurnUsage {
  total: number;
  input: number;
  output: number;
  thought?: number | undefined;
  cachedRead?: number | undefined;
  cachedWrite?: number | undefined;
}
