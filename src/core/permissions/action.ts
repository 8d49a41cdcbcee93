import type { ToolKind } from "../thread/entries.ts";
import type { SimpleCommand } from "./shell.ts";

/** One of the things that a request would do. A request is allowed only if each of its actions is. */
export type Action = Deed & {
  /** The whole command line that this is a part of, if its text and the session's folder say all that it does. */
  line?: string | undefined;
};

type Deed =
  | CommandDeed
  | { type: "file"; kind: ToolKind; file: FileName }
  /** A tool that names no file and no command. */
  | { type: "tool"; kind: ToolKind }
  /** Something that we cannot see the whole of. No rule allows it. */
  | { type: "unknown"; kind: ToolKind; isOutside?: boolean; listsEveryCommand?: boolean }
  /** A command's argument, which may be a file. It needs no rule, but a rule against that file has the request asked. */
  | { type: "argument"; kind: "execute"; file: FileName };

interface CommandDeed {
  type: "command";
  kind: "execute";
  command: SimpleCommand;
  /** Beside a command that a rule allows, it needs none: it is inert, or a `cd` within the session's folders. */
  isIncidental: boolean;
  /** It does what its words alone would do in the session's own folder. */
  standsAlone: boolean;
}

/** With links resolved, and `asWritten` without. */
export interface FileName extends PathPair {
  asWritten: PathPair;
}

/** All use forward slashes. `relative` is there if the path is inside one of the session's folders. */
export interface PathPair {
  absolute: string;
  relative: string | undefined;
  /** For a file in the session's worktree, the absolute path of the one that it is a copy of. */
  original?: string | undefined;
}
