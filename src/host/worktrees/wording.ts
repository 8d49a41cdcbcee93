import { oneToALine } from "../../core/and-more.ts";
import { counted } from "../../core/transcript/excerpts.ts";
import { isConfined } from "../../platform/confined.ts";
import type { ApplyResult } from "./apply.ts";
import { homeOf } from "./record.ts";
import type { Unapplied } from "./unapplied.ts";

const NAMES_SHOWN = 12;

/** What the chat says after an Apply. */
export function noticeOf({ files, skipped, followed, byCommands, fromUpstream }: ApplyResult): {
  severity: "info" | "warning";
  title: string;
  detail: string;
} {
  const nothing = skipped.length > 0 ? "Nothing was applied." : "There is nothing new to apply.";
  const left = oneToALine(
    skipped.map(({ name, reason }) => `${name} was left out: ${reason}.`),
    NAMES_SHOWN,
  );
  const moved = oneToALine(
    followed.map(({ name, movedTo }) => `The changes to ${name} went into ${movedTo}, where you moved it.`),
    NAMES_SHOWN,
  );
  return {
    severity: skipped.length > 0 ? "warning" : "info",
    title: files > 0 ? `Applied ${counted(files, "file")} to the workspace.` : nothing,
    detail: [
      files > 0 && "Undo Last Turn takes it back.",
      left,
      moved,
      ofCommands(byCommands),
      ofUpstream(fromUpstream),
    ]
      .filter(Boolean)
      .join("\n"),
  };
}

/** For a question about deleting a worktree, or its session. */
export function wordsFor({ changes, leftOut, byCommands, commitsAside, branch }: Unapplied): string {
  const list = (heading: string, files: { name: string }[]): string =>
    files.length > 0
      ? `${heading}:\n${oneToALine(
          files.map(({ name }) => name),
          NAMES_SHOWN,
        )}`
      : "";
  const lists = [
    list(`Not yet applied to the workspace${branch ? `, but on the branch ${branch}` : ""}`, changes),
    list("Only in the worktree, since Apply leaves them out", leftOut),
    list(
      "Commits and stashes that it has not checked out",
      commitsAside.map((name) => ({ name })),
    ),
  ];
  const left = lists.filter(Boolean).join("\n\n") || "It has no changes that are not applied.";
  return [left, ofCommands(byCommands)].filter(Boolean).join("\n\n");
}

function ofCommands(names: string[]): string {
  return names.length > 0
    ? `Changed by the set-up or check command, and so no part of the work:\n${oneToALine(names, NAMES_SHOWN)}`
    : "";
}

function ofUpstream(names: string[]): string {
  return names.length > 0
    ? `Others' commits that the agent merged or rebased on are not applied. Pull or merge them yourself. They change:\n${oneToALine(names, NAMES_SHOWN)}`
    : "";
}

/** What a list says of a session's folder, unless that is an ordinary one. */
export function wordForPlace(cwd: string): string | undefined {
  return isConfined(cwd) ? "sandbox" : homeOf(cwd) && "worktree";
}
