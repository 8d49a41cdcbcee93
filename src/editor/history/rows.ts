import { basename } from "node:path";
import { ageOf } from "../../core/history/age.ts";
import { byPinAndAge, type Summary, shortAgentName } from "../../core/history/summary.ts";
import { plain } from "../../core/plain-text.ts";
import type { ChangeTotal } from "../../core/review/messages.ts";
import type { RunningCommand } from "../../core/running/messages.ts";
import { counted } from "../../core/transcript/excerpts.ts";
import type { Standing } from "../../host/history/attention.ts";
import { projectOf } from "../../host/worktrees/record.ts";
import { wordForPlace } from "../../host/worktrees/wording.ts";
import { workspaceFolders } from "../chat/chats.ts";

/** How each standing looks in a list. The word is there for those who cannot see the icon. */
export const LOOKS: Record<Standing, { icon: string; color?: string; word?: string }> = {
  needsYou: { icon: "bell-dot", color: "list.warningForeground", word: "needs you" },
  working: { icon: "loading~spin", word: "working" },
  waiting: { icon: "watch", word: "waiting" },
  failed: { icon: "error", color: "list.errorForeground", word: "failed" },
  cutShort: { icon: "debug-disconnect", color: "list.warningForeground", word: "cut short" },
  passed: { icon: "pass", color: "testing.iconPassed", word: "passed" },
  checkChanged: { icon: "warning", color: "list.warningForeground", word: "check changed" },
  gaveUp: { icon: "circle-slash", color: "list.errorForeground", word: "gave up" },
  unread: { icon: "circle-filled", color: "textLink.foreground", word: "ended, unread" },
  open: { icon: "comment-discussion" },
  closed: { icon: "history" },
};

/** The agent, any size, the age and, where that says something, the folder. */
export function describeRow(summary: Summary, size?: string): string {
  const folders = workspaceFolders();
  const { agentName, updatedAt } = summary;
  const cwd = projectIn(summary);
  const isOnlyFolder = folders.length === 1 && folders[0] === cwd;
  return plain(
    inOneLine(
      shortAgentName(agentName),
      size,
      wordForPlace(summary.cwd),
      ageOf(updatedAt),
      !isOnlyFolder && basename(cwd),
    ),
  );
}

/** A session of format 1 did not store its project, which only its worktree knows. */
function projectIn({ project, cwd }: Summary): string {
  return project ?? projectOf(cwd);
}

/** What is still to review. A renamed or binary file has no lines to count. */
export function describeSize(total: ChangeTotal | undefined): string | undefined {
  if (!total?.files) return undefined;
  return total.added + total.removed > 0 ? `+${total.added} −${total.removed}` : counted(total.files, "file");
}

/** Such as "running :3000". */
export function describeRunning(commands: readonly RunningCommand[]): string | undefined {
  const [port] = commands.flatMap(({ ports }) => ports);
  return commands.length > 0 ? `running${port ? ` :${port}` : ""}` : undefined;
}

/** Joins the parts that there are. */
export function inOneLine(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** This workspace's sessions, and all others. */
export function byWorkspace(summaries: readonly Summary[]): { here: Summary[]; elsewhere: Summary[] } {
  const folders = workspaceFolders();
  const sorted = summaries.toSorted(byPinAndAge);
  const isHere = (summary: Summary): boolean => folders.includes(summary.cwd) || folders.includes(projectIn(summary));
  return { here: sorted.filter(isHere), elsewhere: sorted.filter((summary) => !isHere(summary)) };
}
