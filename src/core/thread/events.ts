import type { Content } from "../content.ts";
import type { CutOff } from "../continuing/interruption.ts";
import type { Control } from "./controls.ts";
import type {
  CompactionEntry,
  Cost,
  ExitStatus,
  MessageEntry,
  NoticeEntry,
  PlanEntry,
  Purpose,
  Role,
  SubagentEntry,
  ToolContent,
  ToolEntry,
  TurnEndEntry,
} from "./entries.ts";

/**
 * All that can happen to a thread. Journals store these as they are, so a change here must keep old ones readable.
 * The reducer never changes an event.
 */
export type ThreadEvent =
  /** It begins a turn, unless it steers one. `at` is in milliseconds since 1970. */
  | (Prompt & { type: "prompt"; at: number; steering?: boolean | undefined })
  /** Extends the message with this id or, without one, the last entry if it is a message of this role. */
  | { type: "chunk"; role: Role; content: Content; id?: string | undefined; parentId?: string | undefined }
  /** Replaces a whole message. */
  | (MessageEntry & { id: string })
  /**
   * `announced` marks a call's first report: the id of a call that has ended then gets a new card. `asks` marks the
   * report that came with a request for permission.
   */
  | (Update<ToolEntry> & { announced?: boolean | undefined; asks?: boolean | undefined })
  | { type: "toolContent"; id: string; content: ToolContent }
  | TerminalEvent
  | PlanEntry
  | NoticeEntry
  | Update<CompactionEntry>
  | { type: "compactionChunk"; id: string; content: Content }
  | Update<SubagentEntry>
  | TurnEndEntry
  /** Says why the latest turn of the work was cut off or, without a reason, that it waits to go on no more. */
  | { type: "cutOff"; cutOff?: CutOff | undefined; endsOwnWork?: true }
  /** Nothing runs any more: a replay is over, or the process that worked in the background is gone. */
  | { type: "settled" }
  /** The agent has begun or ended a turn toward a goal of its own, with no prompt. */
  | { type: "ownGoal"; pursues: boolean }
  /** The agent is given a goal, or has left it: it is met, cleared, paused, blocked or at a limit. */
  | { type: "goal"; is: "open" | "over" }
  /** The agent has begun or ended work with no prompt, for whatever reason. */
  | { type: "ownWork"; isOn: boolean }
  | { type: "usage"; usage: Usage }
  /** What a side question took, in a session of the agent that is not stored. */
  | { type: "asideUsage"; at: number; tokens?: number | undefined; cost?: Cost | undefined }
  | { type: "controls"; controls: Control[] }
  | { type: "commands"; commands: SlashCommand[] }
  | { type: "suggestions"; suggestions: Content[][] }
  | { type: "title"; title: string };

export interface Prompt extends Pick<MessageEntry, "content" | "comments"> {
  /** As it had in the queue. A prompt that begins a turn gives that turn its id. */
  id: string;
  purpose: Purpose;
}

/** Creates the entry if it is new. A field that is missing or undefined keeps its value. */
export type Update<T extends { type: string; id: string }> = Pick<T, "type" | "id"> & {
  [Key in keyof T]?: T[Key] | undefined;
};

export interface TerminalEvent {
  type: "terminal";
  id: string;
  /** Replaces the output so far. */
  output?: string | undefined;
  append?: string | undefined;
  exit?: ExitStatus | undefined;
}

/** Only what the agent reported. An event's fields are merged into the thread's. */
export interface Usage {
  used?: number | undefined;
  size?: number | undefined;
  /** The total of the agent's session. */
  cost?: Cost | undefined;
  limits?: PlanLimit[] | undefined;
  /** When the agent reported `limits`, in milliseconds since 1970. Missing in older journals. */
  limitsAt?: number | undefined;
  /** The account that is charged. Empty once it is signed out. */
  account?: string | undefined;
}

export interface PlanLimit {
  name: string;
  /** The share that is used. From 1 on, the limit is reached. */
  used?: number | undefined;
  /** In milliseconds since 1970. */
  resetsAt?: number | undefined;
  /** In money, requests or whatever else the limit counts. */
  amount?: LimitAmount | undefined;
  /** The agent warns of it, and gives no share. */
  isNear?: boolean | undefined;
  /** Why it cannot be used, where no share says so. */
  note?: string | undefined;
}

export interface LimitAmount {
  spent?: number | undefined;
  size?: number | undefined;
  left?: number | undefined;
  unit?: string | undefined;
}

export interface SlashCommand {
  name: string;
  description: string;
  hint?: string | undefined;
}
