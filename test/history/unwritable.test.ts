import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sessionFiles } from "../../src/host/history/session-files.ts";
import { machine } from "../support/host.ts";
import { outline, text } from "../support/sessions.ts";
import { agentWith } from "./agents.ts";

const canMount = process.platform === "linux" && spawnSync("unshare", ["--mount", "true"]).status === 0;

const DISKS = {
  "read-only": {
    spoil: (root) => execFileSync("mount", ["-o", "remount,ro", root]),
    mend: (root) => execFileSync("mount", ["-o", "remount,rw", root]),
    reason: "read-only file system",
  },
  full: {
    spoil: (root) => expect(() => writeFileSync(join(root, "filler"), Buffer.alloc(2 ** 21))).toThrow("ENOSPC"),
    mend: (root) => writeFileSync(join(root, "filler"), ""),
    reason: "The disk is full",
  },
};
const cases = Object.keys(DISKS).flatMap((disk) => ["new", "used", "left by a crash"].map((store) => [disk, store]));

test.runIf(canMount).each(cases)(
  "on a %s disk, a store that is %s says why, and the prompt goes",
  async (disk, store) => {
    const { root, window } = machine({ agent: agentWith(["resume"]) });
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=1m", "tmpfs", root]);
    onTestFinished(() => void execFileSync("umount", ["--lazy", root]));
    const before = window();
    const { id } = before.add();
    if (store !== "new") await before.sessions.get(id).prompt(text("one"));
    await before.close();
    if (store === "left by a crash") {
      const { journal } = sessionFiles(root, id);
      mkdirSync(`${journal}.lock`);
      writeFileSync(`${journal}.owner`, `${spawnSync("true").pid} ${hostname()}`);
    }
    DISKS[disk].spoil(root);

    const { history, add } = window();
    const problems = [];
    history.onProblem((_session, problem) => problems.push(problem));
    const session = (await history.restore(id)) ?? add();
    await session.prompt(text("two"));
    expect(outline(session)).toContain("agent: re two");
    expect(problems).toEqual([expect.stringContaining(DISKS[disk].reason)]);

    DISKS[disk].mend(root);
    await history.flush();
    expect(outline(await history.store.read(session.id))).toEqual(outline(session));
  },
);
