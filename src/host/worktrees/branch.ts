import { changesBetween } from "./changes.ts";
import type { Worktree } from "./worktree.ts";

/**
 * Makes a branch with the agent's commits and, on top, one with all that is not committed. Each submodule that has
 * changed gets a branch of that name too. No checkout is switched to it.
 */
export async function createBranch(worktree: Worktree, name: string, message: string): Promise<void> {
  const { parts } = await worktree.checkpoint();
  const trees = parts.map(({ files }) => files);
  const changes = await changesBetween(
    worktree,
    parts.map(({ baseline }) => baseline),
    trees,
  );
  if (changes.length === 0) throw new Error("Nothing has changed in this worktree yet.");
  const changed = parts.filter(({ path }) =>
    changes.some((change) => path === "" || change.name.startsWith(`${path}/`)),
  );

  for (const part of changed) {
    const source = worktree.source(part);
    const isValid = await source.line(["check-ref-format", "--branch", name]).then(
      (read) => read === name,
      () => false,
    );
    if (!isValid) throw new Error(`Git does not take "${name}" as the name of a branch. Choose another.`);
    if (await source.line(["for-each-ref", `refs/heads/${name}`]))
      throw new Error(`There is a branch "${name}" already. Choose another name.`);
  }

  // A submodule comes after the part that holds it, and its commit goes into that part's tree.
  const commits = new Map<string, string>();
  for (const part of changed.toReversed()) {
    const source = worktree.source(part);
    const prefix = part.path ? `${part.path}/` : "";
    const inside = [...commits].filter(([path]) => path.startsWith(prefix));
    const direct = inside.filter(([path]) => !inside.some(([outer]) => path.startsWith(`${outer}/`)));
    const links = direct.map(([path, id]) => ({ path: path.slice(prefix.length), entry: { mode: "160000", id } }));
    const tree = await source.withEntries(part.files, links);
    const isCommitted = tree === (await source.line(["rev-parse", `${part.head}^{tree}`]));
    commits.set(
      part.path,
      isCommitted ? part.head : await source.line(["commit-tree", tree, "-p", part.head], { input: message }),
    );
  }
  for (const [path, commit] of commits)
    await worktree.source({ path }).run(["update-ref", `refs/heads/${name}`, commit, ""]);
  await worktree.update(() => ({ branch: { name, trees } }));
}
