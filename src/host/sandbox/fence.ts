// The editor's git looks for a repository around each file that is shown, and its `git status` runs what that
// repository's settings name. It inherits this process's environment, which can carry settings that outweigh those.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { confinedHomeOf } from "../../platform/confined.ts";
import { configText, type Setting } from "../../platform/git-init.ts";
import { shellWord } from "../../platform/sandbox-job.ts";
import { isCurrent } from "../worktrees/record.ts";
import { Worktree } from "../worktrees/worktree.ts";

/** Git reads its last value as a boolean before it reads an index, and stops at any other. */
const KEY = "feature.experimental";

/**
 * If `path` is in a confined worktree, has each git that inherits `env` refuse the repositories which its agent has
 * made or will make. It does not wait, since the editor's git is about to start.
 */
export function fenceRepositories(path: string, env: NodeJS.ProcessEnv): void {
  const home = confinedHomeOf(path);
  if (home === undefined) return;
  const { files, record } = new Worktree(home);
  const fence = join(files.sandbox, "git-fence");
  const setting = shellWord(`include.path=${fence}`);
  if (env.GIT_CONFIG_PARAMETERS?.includes(setting)) return;
  const include = (gitDirs: string, name: string): Setting => [`includeIf.gitdir:${gitDirs}.path`, `${fence}.${name}`];
  const submodules = (isCurrent(record) ? record.parts : []).filter((part) => part.path !== "");
  const includes = [
    // With its last slash, a pattern matches all that is below a folder, and not that folder.
    ...[files.tree, files.git, files.sandbox].map((folder) => include(`${folder}/`, "refused")),
    ...submodules.map(({ gitDir }) => include(join(files.git, gitDir), "allowed")),
  ];
  writeFileSync(`${fence}.refused`, configText([[KEY, "This repository was made in a sandbox"]]));
  writeFileSync(`${fence}.allowed`, configText([[KEY, "false"]]));
  writeFileSync(fence, configText(includes));
  env.GIT_CONFIG_PARAMETERS = [env.GIT_CONFIG_PARAMETERS, setting].filter(Boolean).join(" ");
}
