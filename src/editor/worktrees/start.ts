import type { OpenSession } from "../../host/features.ts";
import { createWorktree } from "../../host/worktrees/create.ts";
import { pickAgent } from "../agents/pick-agent.ts";
import { pickFolder } from "../history/opening.ts";
import { cancellable, commandOf, requireTrust, type WorktreeUi, worktreesFolder } from "./parts.ts";

export async function newSessionInWorktree({ chats, catalog, consent }: WorktreeUi): Promise<void> {
  requireTrust();
  const title = "New Session in Worktree";
  const agentId = await pickAgent(catalog, title);
  const project = agentId && (await pickFolder(title));
  if (!agentId || !project) return;
  const command = await commandOf("setupCommand", project, consent);
  const worktree = await cancellable("Making a worktree", (signal, onProgress) =>
    createWorktree(worktreesFolder(), project, { signal, onProgress }),
  );
  if (worktree) await setUp([chats.create({ agentId, cwd: worktree.cwd })], command);
}

export async function setUp(sessions: OpenSession[], command: string | undefined): Promise<void> {
  if (!command) return;
  await cancellable("Running the set-up command", (signal) => {
    const features = sessions.flatMap(({ features }) => features.worktree ?? []);
    for (const feature of features) signal.addEventListener("abort", () => feature.stop());
    return Promise.all(features.map((feature) => feature.setUp(command)));
  });
}
