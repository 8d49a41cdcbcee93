import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { createWorktree } from "../../src/host/worktrees/create.ts";
import { listWorktrees } from "../../src/host/worktrees/list.ts";
import { Worktree } from "../../src/host/worktrees/worktree.ts";
import { bareReview } from "../review/bare-review.ts";
import { git, numbered, writeFiles } from "../review/workspace.ts";
import { killer } from "../support/killer.ts";
import { scratchFolder } from "../support/sessions.ts";
import { commit, filesOf, gitState, repository, worktreeOf } from "./support.ts";

const RUNS = Number(process.env.ACP_HOST_SEQUENCES ?? 3);
const SCRIPT = join(import.meta.dirname, "killed.ts");

const line = fc.integer({ min: 1, max: 6 });
const nth = fc.nat(36);
const step = fc.oneof(
  fc.record({ is: fc.constant("agent"), line, commits: fc.boolean() }),
  fc.record({ is: fc.constant("person"), line }),
  fc.record({ is: fc.constant("apply"), after: fc.constantFrom("nothing", "undo", "killed") }),
  fc.record({ is: fc.constant("kill"), during: fc.constantFrom("checkpoint", "remove", "remove", "restore"), nth }),
);

test("no sequence of edits, applies, undos, deletes and kills loses either side's work", {
  timeout: 60_000 * RUNS,
}, async () => {
  const kill = await killer(SCRIPT);
  const life = async (steps) => {
    const project = repository({ shared: numbered(20), ".gitignore": "*.env\n" });
    const { refs, stash } = gitState(project);
    const { worktree, tree, review, undo, answers } = await worktreeOf(project);
    // Asked only where the agent has changed a line again after an Apply that was not recorded.
    answers.overlap = "theirs";
    answers.overlaps = "theirs";
    // The agent has the first lines and the person the last, so the result is known.
    const made = { agent: { lines: {}, files: {} }, person: { lines: {}, files: {} } };
    const edit = (folder, who, number, words) => {
      const lines = readFileSync(join(folder, "shared"), "utf8").split("\n");
      writeFiles(folder, { shared: lines.with(number - 1, words).join("\n"), [`${who}/${number}`]: `\0${words}` });
      made[who].lines[number] = words;
      made[who].files[`${who}/${number}`] = `- \0${words}`;
    };
    let work = filesOf(tree);

    for (const [at, step] of steps.entries()) {
      if (step.is === "person") edit(project, "person", step.line + 14, `person ${at}`);
      const before = filesOf(project);
      if (step.is === "agent") {
        edit(tree, "agent", step.line, `agent ${at}`);
        writeFiles(tree, { [`secrets/${step.line}.env`]: `ignored ${at}` });
        if (step.commits) commit(tree);
        work = filesOf(tree);
      } else if (step.is === "kill") {
        if (step.during === "restore") await worktree.remove();
        git(project, "prune", "--expire=now");
        kill(worktree.home, step.during, step.nth);
        await worktree.restore();
      } else if (step.is === "apply") {
        // The files are written, and the worktree's record is not.
        const dying = Object.assign(new Worktree(worktree.home), { update: async () => {} });
        await applyToWorkspace(step.after === "killed" ? dying : worktree, review);
        if (step.after === "undo" && JSON.stringify(filesOf(project)) !== JSON.stringify(before)) await undo.lastTurn();
      }
      if (step.is !== "apply" || step.after === "undo") expect(filesOf(project)).toEqual(before);
      expect(filesOf(tree)).toEqual(work);
    }

    await worktree.remove();
    await applyToWorkspace(worktree, review);
    const shared = `- ${numbered(20, { ...made.agent.lines, ...made.person.lines })}`;
    expect(filesOf(project)).toEqual({ shared, ".gitignore": "- *.env\n", ...made.agent.files, ...made.person.files });
    expect(gitState(project)).toMatchObject({ refs, stash });
  };
  const steps = fc.array(step, { minLength: 8, maxLength: 10 });
  await fc.assert(fc.asyncProperty(steps, life), { seed: 21, numRuns: RUNS, endOnFailure: true });
});

test.runIf(RUNS > 3).each(["remove", "restore"])(
  "a kill at each step of %s loses nothing",
  { timeout: 600_000 },
  async (step) => {
    const kill = await killer(SCRIPT);
    const { worktree, tree } = await worktreeOf(repository({ a: "a", ".gitignore": "*.env\n" }));
    for (let nth = 0, isDone = false; !isDone; nth++) {
      writeFiles(tree, { a: `${nth}`, "b/new": `${nth}`, "b/c.env": `${nth}`, "d.env": `${nth}` });
      const work = filesOf(tree);
      if (step === "restore") await worktree.remove();
      isDone = kill(worktree.home, step, nth);
      await worktree.restore();
      expect(filesOf(tree), `step ${nth}`).toEqual(work);
    }
  },
);

/** The quick run kills at only some of the steps. */
const STRIDE = RUNS > 3 ? 1 : 9;

test("a worktree whose making is killed leaves the project alone, and can be removed", {
  timeout: 600_000,
}, async () => {
  const kill = await killer(SCRIPT);
  const project = repository({ a: "a", ".gitignore": "*.env\n", ".worktreeinclude": "*.env\n" });
  writeFiles(project, { a: "changed", untracked: "new", "b.env": "key" });
  const stateOf = () => [
    filesOf(project),
    gitState(project),
    git(project, "for-each-ref"),
    git(project, "worktree", "list"),
  ];
  const before = stateOf();
  for (let nth = STRIDE >> 1, isDone = false; !isDone; nth += STRIDE) {
    const root = scratchFolder();
    isDone = kill(root, "create", nth, project);
    for (const worktree of await listWorktrees(root)) await worktree.forget();
    expect(stateOf(), `step ${nth}`).toEqual(before);
  }
});

test("an Apply that is killed is finished by the next, with both sides' work", { timeout: 600_000 }, async () => {
  const kill = await killer(SCRIPT);
  for (let nth = STRIDE >> 1, isDone = false; !isDone; nth += STRIDE) {
    const project = repository({ grows: numbered(20), shrinks: numbered(20), goes: "gone\n" });
    const [worktree, storage] = [await createWorktree(scratchFolder(), project), scratchFolder()];
    const [longer, shorter, mine] = [{ 2: "a longer line" }, { 2: "2" }, { 18: "mine" }];
    writeFiles(worktree.cwd, { grows: numbered(20, longer), shrinks: numbered(20, shorter), comes: "new\n" });
    rmSync(join(worktree.cwd, "goes"));
    writeFiles(project, { grows: numbered(20, mine), shrinks: numbered(20, mine) });
    isDone = kill(worktree.home, "apply", nth, storage);

    const review = await bareReview(worktree.cwd, storage);
    await applyToWorkspace(worktree, review);
    expect(filesOf(project), `step ${nth}`).toEqual({
      grows: `- ${numbered(20, { ...longer, ...mine })}`,
      shrinks: `- ${numbered(20, { ...shorter, ...mine })}`,
      comes: "- new\n",
    });
    await review.changes.idle();
    review.watch.dispose();
  }
});
