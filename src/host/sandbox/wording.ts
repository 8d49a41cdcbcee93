import { firstOf } from "../../core/and-more.ts";
import { shorten } from "../../core/transcript/excerpts.ts";
import { REFUSALS_VARIABLE } from "../../platform/sandbox-job.ts";

export const OPENING = "This session is in a sandbox, so in any mode you are asked only what your rules ask.";
export const LEFT_OUT = "The editor's tools, tasks and unsaved text are left out.";
export const HISTORY_UNSEARCHED =
  "Git's history could not be searched for the files that a deny rule names. Any that was ever committed can be read there.";

export function describeReach(agent: string, tree: string, providers: string[] | undefined, hosts: string[]): string {
  const reached = [...(providers ?? ["its model's provider"]), ...hosts].join(", ") || "no host";
  return [
    `It writes only in ${tree}, a temporary folder, and a folder for ${agent}'s own sessions.`,
    `It reaches ${reached}. You are asked about any other host.`,
    "It cannot read SSH and cloud keys, other agents' folders, ACP Host's storage, or what a deny rule names in this project or by its full path. It can read its own sign-in, all that git's history holds, and the rest of the disk.",
    `${LEFT_OUT} So are a terminal and a window on the worktree, and your hooks when its work goes on a branch.`,
  ].join("\n\n");
}

export function describeCommitted(names: readonly string[]): string {
  return `A deny rule names ${listed(names)}. The sandbox hides that, but what was committed, staged or stashed can be read from git's history.`;
}

export function describeUncovered(paths: readonly string[]): string {
  return `The sandbox did not hide ${listed(paths)}, which was made, replaced or denied during this turn. It will from the next prompt.`;
}

function listed(names: readonly string[]): string {
  const short = names.map((name) => shorten(name, 200));
  return firstOf(short, 5).join(", ");
}

/** What goes to the agent with a prompt. Few programs show why a proxy refused them, so it is told where to look. */
export function noteForAgent(facts: { isFirst: boolean; mustEscalate: boolean; refused: string[] }): string {
  const { isFirst, mustEscalate, refused } = facts;
  const introduction =
    "You work unattended, in a sandbox. You can write only in this git worktree and in $TMPDIR, and you can commit. " +
    `If the proxy answers a connection with 403, \`cat "$${REFUSALS_VARIABLE}"\` says why. ` +
    "Do not try to get round the sandbox: go on without what it refuses, and say what you needed.";
  const refusals = refused.length > 0 && `The sandbox has refused these hosts: ${refused.join(", ")}.`;
  const escalation = "Your own sandbox cannot start in this one, so ask for escalated permissions for every command.";
  return [isFirst && introduction, mustEscalate && escalation, refusals].filter(Boolean).join("\n");
}
