import type { Member } from "../../platform/process-members.ts";
import { HOOK_COMMAND, SCRIPT_VARIABLE } from "../../platform/sandbox-job.ts";

const BRIDGE = /^(.*\/)?socat .*(claude-http-\w+\.sock| PROXY:localhost:)/;

/** The processes of a tree without the sandbox's own, which are no commands of the agent's, and the program's pid. */
export function withoutSandbox(root: number, members: Member[]): { root: number; members: Member[] } {
  // Each of the sandbox's layers has the line that reads this variable among its arguments.
  const isLayer = ({ commandLine }: Member): boolean => commandLine.includes(SCRIPT_VARIABLE);
  if (!members.some(isLayer)) return { root, members };
  // Codex's hook runs for as long as the person is being asked. Codex itself has that command in its settings.
  const ofHook = new Set(members.filter(({ commandLine }) => commandLine.endsWith(HOOK_COMMAND)));
  for (const { pid } of ofHook) for (const each of members) if (each.parent === pid) ofHook.add(each);
  const rest = members.filter(
    (each) => each.pid !== root && !isLayer(each) && !ofHook.has(each) && !BRIDGE.test(each.commandLine),
  );
  return { root: rest.toSorted((a, b) => a.bornAt - b.bornAt)[0]?.pid ?? root, members: rest };
}
