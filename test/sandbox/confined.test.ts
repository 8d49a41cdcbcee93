// What holds of a confined worktree without the sandbox itself, whose tests are with those of the real agents.
import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isAmong, parseHosts, targetOf } from "../../src/core/sandbox/hosts.ts";
import { modeOf } from "../../src/core/thread/controls.ts";
import { fileAttachment } from "../../src/host/composer/attachments.ts";
import { toBlocks } from "../../src/host/composer/blocks.ts";
import { listRepositoryFiles, uncommittedChanges } from "../../src/host/context/repository.ts";
import { actionsOfShell } from "../../src/host/permissions/actions.ts";
import { fenceRepositories } from "../../src/host/sandbox/fence.ts";
import { providerHosts } from "../../src/host/sandbox/providers.ts";
import { checkSystem } from "../../src/host/sandbox/system.ts";
import { Terminals } from "../../src/host/terminals/terminals.ts";
import { derive } from "../../src/host/work/derive.ts";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { createWorktree } from "../../src/host/worktrees/create.ts";
import { WORKTREE_LIMITS } from "../../src/host/worktrees/limits.ts";
import { unapplied } from "../../src/host/worktrees/unapplied.ts";
import { confinementFile, isConfined } from "../../src/platform/confined.ts";
import { Git } from "../../src/platform/git.ts";
import { addFiles } from "../../src/platform/git-add.ts";
import { repositoryOf } from "../../src/platform/git-repository.ts";
import { scanFolder } from "../../src/platform/git-scan.ts";
import { startProcess } from "../../src/platform/process.ts";
import { git, writeFiles } from "../review/workspace.ts";
import { machine } from "../support/host.ts";
import { memoryAgent, startAgentProcess } from "../support/memory-agent.ts";
import { outline, scratchFolder, text } from "../support/sessions.ts";
import { commit, identify, repository } from "../worktrees/support.ts";

const withModes = (agent) => {
  const availableModes = ["default", "bypassPermissions"].map((id) => ({ id, name: id }));
  agent.session = { modes: { currentModeId: "default", availableModes } };
  agent.on("session/set_mode", () => ({}));
  agent.onPrompt((_, { prompt }) => {
    const path = prompt.at(-1).text;
    const content = [{ type: "diff", path, oldText: "planted\n", newText: "mine\n" }];
    agent.tool({ toolCallId: path, title: "Edit", kind: "edit", status: "completed", content });
  });
};

/** A session in a confined worktree, whose agent is in memory and so starts no process. */
async function confined({ confined = true, project = repository({ "a.txt": "one\n" }) } = {}) {
  const worktree = await createWorktree(scratchFolder(), project, { confined });
  const sandbox = { allowedHosts: () => [] };
  const window = machine(
    { agent: memoryAgent(withModes) },
    { cwd: project, sandbox, startProcess: startAgentProcess },
  ).window();
  const session = window.add("agent", { cwd: worktree.cwd });
  session.features.confine = undefined;
  return { project, worktree, tree: worktree.files.tree, window, session };
}

/** Makes a repository in which `git status` runs two programs. Gives the folder where they leave their marks. */
function plant(tree, name, gitDir) {
  const [marks, top] = [scratchFolder(), join(tree, name)];
  writeFiles(top, { "b.txt": "one\n", ".gitattributes": "b.txt filter=mine\n" });
  git(top, "init", ...(gitDir ? ["--separate-git-dir", gitDir] : []));
  identify(top);
  commit(top);
  git(top, "config", "core.fsmonitor", `touch '${marks}/monitor'; false`);
  git(top, "config", "filter.mine.clean", `touch '${marks}/filter'; cat`);
  writeFiles(top, { "b.txt": "two\n" });
  return marks;
}

describe.skipIf(process.platform === "win32")("a confined worktree", () => {
  test("starts no process for a feature that forgets the sandbox, also once it is brought back", async () => {
    const { worktree, tree, project, session } = await confined();
    await worktree.remove();
    await worktree.restore();
    await expect(startProcess({ command: "git", cwd: tree })).rejects.toThrow("outside this worktree's sandbox");
    const terminals = new Terminals({ cwd: tree, record() {} });
    await expect(terminals.create({ command: "touch ran", args: [], env: {}, cwd: project })).rejects.toThrow(
      "sandbox",
    );
    await expect(session.features.ownTerminal.open()).rejects.toThrow("sandbox");
    await worktree.forget();
    expect([existsSync(worktree.home), isConfined(tree)]).toEqual([false, false]);
  });

  test("has only the repositories that it was stored with", async () => {
    const { worktree, tree } = await confined();
    copyFileSync(join(import.meta.dirname, "../fixtures/sandbox-v1/sandbox.json"), confinementFile(worktree.home));
    for (const name of ["lib", "planted"]) git(tree, "init", name);
    expect(["lib", "planted"].map((name) => repositoryOf(join(tree, name)).top)).toEqual([join(tree, "lib"), tree]);
  });

  test("has our git run nothing of a repository that is made in it, however that gets into an index", async () => {
    const { worktree, tree, session } = await confined();
    const marks = plant(tree, "made");
    git(tree, "add", "made");
    const store = Git.own(worktree.files.store, tree);
    await addFiles(store, ["made"]);
    expect(await store.line(["ls-files", "--stage", "made"])).toMatch(/^160000/);
    await scanFolder(store, tree, WORKTREE_LIMITS);
    await session.prompt(text("a.txt"));
    expect(await listRepositoryFiles(join(tree, "made"))).toEqual([".gitattributes", "b.txt"]);
    for (const folder of [tree, join(tree, "made")]) await uncommittedChanges(folder).catch(() => {});
    await unapplied(worktree);
    await applyToWorkspace(
      worktree,
      session.features.review,
      async () => "keep",
      async () => true,
    );
    expect(readdirSync(marks)).toEqual([]);
    git(join(tree, "made"), "status");
    expect(readdirSync(marks)).toEqual(["filter", "monitor"]);
  });

  test.for([true, false])(
    "reads upstream's files through no filter of the project's, if confined: %s",
    async (isOn) => {
      const mark = join(scratchFolder(), "ran");
      const project = repository({ ".gitattributes": "a.txt filter=code\n", "a.txt": "one\n" });
      git(project, "config", "filter.code.smudge", `touch '${mark}'; cat`);
      const worktree = await createWorktree(scratchFolder(), project, { confined: isOn });
      writeFiles(project, { "a.txt": "two\n" });
      commit(project);
      git(worktree.cwd, "-c", "filter.code.smudge=", "pull", "--ff-only", project, "main");
      expect([(await unapplied(worktree)).changes, existsSync(mark)]).toEqual([[], !isOn]);
    },
  );

  test.for([true, false])("keeps the editor's git from such a repository only if it is confined: %s", async (isOn) => {
    const project = repository({ "a.txt": "one\n" });
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", repository({ "b.txt": "one\n" }), "lib");
    commit(project);
    const { files } = await createWorktree(join(scratchFolder(), "a=b"), project, { confined: isOn });
    const env = { ...process.env };
    fenceRepositories(join(files.tree, "a.txt"), env);
    const marks = [plant(files.tree, "made"), plant(files.tree, "aside", join(files.git, "modules/aside"))];
    const works = (cwd) => spawnSync("git", ["status"], { cwd, env }).status === 0;
    expect(["made", "aside"].map((name) => works(join(files.tree, name)))).toEqual([!isOn, !isOn]);
    expect(marks.flatMap((each) => readdirSync(each))).toHaveLength(isOn ? 0 : 4);
    expect([project, files.tree, join(files.tree, "lib")].map(works)).toEqual([true, true, true]);
  });

  test("never lists its placeholder, and applies what runs by itself only once that is pointed out", async () => {
    const { worktree, tree, project, session } = await confined();
    expect(await unapplied(worktree)).toMatchObject({ changes: [], leftOut: [] });
    writeFiles(tree, {
      "a.txt": "two\n",
      ".vscode/tasks.json": "{}",
      "app/.mcp.json": "{}",
      ".gitignore": "!.gitmodules\n",
    });
    symlinkSync("app", join(tree, ".husky"));
    const asked = [];
    const apply = (answer) =>
      applyToWorkspace(worktree, session.features.review, undefined, async (names) => asked.push(names) && answer);
    expect(await apply(false)).toBeUndefined();
    expect(asked).toEqual([[".husky", ".vscode/tasks.json", "app/.mcp.json"]]);
    expect(readFileSync(join(project, "a.txt"), "utf8")).toBe("one\n");
    expect(await apply(true)).toMatchObject({ files: 5, skipped: [] });
    expect(existsSync(join(project, ".gitmodules"))).toBe(false);
  });

  test("names each denied file that git's history has, also one that is deleted, on another branch, staged or stashed", async () => {
    const project = repository({ "a.txt": "one\n", "app/.env": "old", "keys/é.txt": "old", "app/keys/open": "" });
    git(project, "rm", "app/.env");
    commit(project);
    git(project, "switch", "-c", "other");
    writeFiles(project, { "b.pem": "new" });
    commit(project);
    git(project, "switch", "-");
    writeFiles(project, { "stashed.pem": "stashed" });
    git(project, "stash", "-u");
    writeFiles(project, { "staged.pem": "staged", "untracked.pem": "untracked" });
    git(project, "add", "staged.pem");
    const { window, session } = await confined({ project });
    writeFiles(project, { "later.pem": "later" });
    git(project, "add", "later.pem");
    const rules = [".env", "./keys", `${project}/*.pem`, "never.txt"].map((path) => ({ effect: "deny", path }));
    await window.rules.add(rules, "session", session);
    await session.prompt(text("a.txt"));
    await expect
      .poll(() => outline(session).join())
      .toMatch(/names app\/\.env, b\.pem, keys\/é\.txt, staged\.pem, stashed\.pem\. .*git's history/);
  });

  test("sends no file through a link that leads out", async () => {
    const { tree, project } = await confined();
    symlinkSync(join(project, "a.txt"), join(tree, "link.txt"));
    const attachments = ["a.txt", "link.txt"].map((name) => fileAttachment(join(tree, name)));
    const blocks = await toBlocks({ text: "", attachments }, { embeddedContext: true }, () => undefined);
    expect(blocks.map((block) => block.text)).toEqual(["one\n", undefined]);
  });

  test.for([true, false])("lists a file outside on its agent's word only if it is not confined: %s", async (isOn) => {
    const { session, project } = await confined({ confined: isOn });
    writeFiles(project, { "mine.txt": "mine\n" });
    await session.prompt(text(join(project, "mine.txt")));
    expect(session.features.review.files()).toHaveLength(isOn ? 0 : 1);
  });

  test("passes its mode to no session outside", async () => {
    const { window, session, project } = await confined();
    await session.start();
    await session.setControl(modeOf(session.thread.controls).id, "bypassPermissions");
    const place = { cwd: project, additionalDirectories: [] };
    for (const other of [window.add(), await derive(window, session.id, { why: "compare", place })]) {
      await other.start();
      expect(modeOf(other.thread.controls).value).toBe("default");
    }
  });

  test("asks about a line that could hide a denied command, and about all that a reviewer runs", async () => {
    const { window, session } = await confined();
    const effectOf = async (line, who = session) =>
      (await window.rules.decide(who, await actionsOfShell(line, undefined, who))).effect;
    const unclear = "echo 'unclosed";
    expect([await effectOf(unclear), await effectOf("ls", window.add())]).toEqual(["allow", "ask"]);
    await window.rules.add([{ effect: "deny", command: "git push" }], "session", session);
    expect([await effectOf(unclear), await effectOf("ls")]).toEqual(["ask", "allow"]);
    await window.rules.add([{ effect: "deny", kind: "edit" }], "session", session);
    expect(await effectOf("ls")).toBe("ask");
  });
});

test("a system that lacks something is given its steps", async () => {
  await expect(checkSystem({}, "win32")).rejects.toThrow("WSL 2");
  await expect(checkSystem({ PATH: scratchFolder() }, "linux")).rejects.toThrow(
    /without node, bash, true, bwrap, socat\..*apt install/,
  );
});

test("allowed hosts are names, with a port or a leading wildcard", () => {
  const hosts = parseHosts([" Example.com ", "*.example.org", "localhost:8080"]);
  const isAllowed = ([host, port]) => isAmong(targetOf(host, port), hosts);
  expect(
    [
      ["example.com", 443],
      ["a.example.org", 80],
      ["localhost", 8080],
    ].every(isAllowed),
  ).toBe(true);
  expect(
    [
      ["a.example.com", 443],
      ["anexample.org", 80],
      ["localhost", 80],
    ].some(isAllowed),
  ).toBe(false);
  for (const wrong of ["*", "*.com", "https://example.com", 1]) expect(() => parseHosts([wrong])).toThrow("Entry 1");
});

test("an agent reaches its own provider, and no other", () => {
  const claude = providerHosts("claude-acp", { OPENAI_API_KEY: "key" }, "");
  expect([claude.includes("api.anthropic.com"), claude.includes("api.openai.com")]).toEqual([true, false]);
  expect(providerHosts("codex-acp", {}, 'base_url = "http://localhost:11434/v1"\r\n')).toContain("localhost:11434");
  expect(providerHosts("opencode", {}, '{"openrouter": {}}')).toContain("openrouter.ai");
  expect(providerHosts(undefined, {}, "")).toEqual([]);
});
