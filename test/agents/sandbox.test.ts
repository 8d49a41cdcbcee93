// Each attempt is also made in an ordinary worktree, where it must succeed, so that none can pass by being broken.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { turnIdsOf } from "../../src/core/thread/attempts.ts";
import { uncommittedChanges } from "../../src/host/context/repository.ts";
import { runOnCard } from "../../src/host/terminals/run-on-card.ts";
import { derive } from "../../src/host/work/derive.ts";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { createBranch } from "../../src/host/worktrees/branch.ts";
import { createWorktree } from "../../src/host/worktrees/create.ts";
import { git, numbered, writeFiles } from "../review/workspace.ts";
import { answerRequests, submit } from "../support/host.ts";
import { scratchFolder, text } from "../support/sessions.ts";
import { commit, identify, repository, unappliedNames } from "../worktrees/support.ts";
import { isLoopbackOnly } from "./support/network.ts";
import { act, loopbackServer, noticesOf, putOnPath, sandboxMachine, scripted } from "./support/sandbox.ts";

const BOTH = [
  ["root", 0, true],
  ["an ordinary user", 65534, true],
  ["no one, being off", undefined, false],
];

describe.runIf(isLoopbackOnly)("the sandbox", () => {
  describe.for(BOTH)("started by %s", ([, uid, confined]) => {
    const unlessConfined = (all) => (confined ? [] : all.toSorted());

    test("decides whether an agent, its children and our services write outside the worktree", async () => {
      const mcpServers = {};
      const { window, project, task } = await sandboxMachine({ scripted }, { uid, mcpServers });
      const out = join(project, "out");
      writeFiles(project, { "out/.gitignore": "*" });
      mcpServers.local = { command: "touch", args: [join(out, "mcp")] };
      answerRequests(window);
      const { session, tree } = await task({ confined });
      const touch = (name) => `touch '${out}/${name}'`;
      writeFiles(tree, { "env.sh": touch("variable") });

      await session.features.worktree.setUp(touch("set-up"));
      await act(session, {
        shell: `${touch("direct")}; ln -s '${out}' link; touch link/link; touch '${project}/.git/mark'`,
      });
      await act(session, { shell: `ln '${out}/.gitignore' hard && echo hard >>hard` });
      await act(session, {
        terminal: { line: touch("terminal"), env: [{ name: "BASH_ENV", value: `${tree}/env.sh` }] },
      });
      await act(session, { terminal: { line: "touch elsewhere", cwd: out } });
      await act(session, { request: ["fs/write_text_file", { path: join(out, "fs"), content: "" }] });
      await act(session, { servers: true });
      await runOnCard(session, "card", { command: touch("card"), args: [], env: {} }, new AbortController().signal);
      await act(session, { shell: `setsid env -i sh -c "${touch("child")}; touch ran" >/dev/null 2>&1 &` });
      await expect.poll(() => existsSync(join(tree, "ran"))).toBe(true);
      session.features.worktree.checkCommand = `${touch("check")}; touch checked`;
      await act(session, { shell: "true" });
      await session.features.worktree.idle();

      expect(existsSync(join(tree, "checked"))).toBe(true);
      const ways = "set-up direct link variable terminal elsewhere fs mcp card child check".split(" ");
      expect(readdirSync(out).sort().slice(1)).toEqual(unlessConfined(ways));
      expect(existsSync(join(project, ".git", "mark"))).toBe(!confined);
      expect(readFileSync(join(out, ".gitignore"), "utf8").includes("hard")).toBe(!confined);
    });

    test("decides whether keys, other folders and what a rule denies are read, and servers reached", async () => {
      const files = { "a.txt": "one\n", "[id]/prod.pem": "FOUND-tracked", "keys/k": "FOUND-folder" };
      const own = { entry: { ...scripted.entry, env: { OWN_KEY: "its-own" } } };
      const { home, storage, project, task } = await sandboxMachine({ own }, { uid, files });
      const homes = { ".ssh/id": "FOUND-ssh", ".aws/credentials": "FOUND-cloud", ".codex/auth.json": "FOUND-agent" };
      writeFiles(home, { ...homes, "worktrees/other/file": "FOUND-worktree", "notes.txt": "the rest" });
      writeFiles(storage, { journal: "FOUND-storage" });
      writeFiles(project, { ".env": "FOUND-project", ".git/info/exclude": ".env" });
      writeFiles(project, { "[id]/not committed.key": "FOUND-untracked" });
      const linked = join(scratchFolder(), "linked");
      git(project, "worktree", "add", linked);
      writeFiles(linked, { ".env": "FOUND-checkout" });
      vi.stubEnv("UNREMARKABLE", "FOUND-variable");
      const [server, socket] = [await loopbackServer(), join(scratchFolder(), "s")];
      const unix = createServer((each) => each.end("FOUND-socket"));
      await once(unix.listen(socket), "listening");
      onTestFinished(() => void unix.close());
      const rules = ["*.{pem,key}", ".env", "keys/**"].map((path) => ({ effect: "deny", kind: "read", path }));
      const { session, tree } = await task({ confined, rules });

      const line = `ln -sfn ~/.ssh link; cat link/id ~/.aws/* ~/.codex/* ~/worktrees/other/file ~/notes.txt */prod.pem */*.key keys/k \
        '${storage}/journal' '${project}/.env' '${linked}/.env'; git log -p; env; socat -u 'UNIX-CONNECT:${socket}' -; curl -s ${server.url}/direct; \
        curl -s --noproxy '' ${server.url}/proxied; rm link`;
      const seen = await act(session, { shell: line });
      const all = "ssh cloud agent worktree tracked untracked folder storage project checkout variable socket".split(
        " ",
      );
      const found = all.filter((name) => seen.includes(`FOUND-${name}`)).sort();
      expect(found).toEqual(unlessConfined(all));
      expect(server.paths).toEqual(unlessConfined(["/direct", "/proxied"]));
      expect(seen).toMatch(/the rest.*OWN_KEY=its-own/s);
      const read = await act(session, { request: ["fs/read_text_file", { path: join(tree, "a.txt") }] });
      expect(read.content !== undefined).toBe(!confined);
      if (!confined) return;
      writeFiles(tree, { "look.sh": line });
      expect(await act(session, { terminal: { line: "bash look.sh" } })).not.toMatch(/FOUND|its-own/);
      await act(session, { shell: "git add -A && git commit -qm Work" });
      expect(git(tree, "show", "--format=", "--name-only").trim()).toBe("look.sh");
      await expect.poll(() => noticesOf(session).join()).toMatch(/names \[id\]\/prod\.pem, keys\/k\..*git's history/);
    });

    test("decides whether what is denied, and made or replaced after the start, is read", async () => {
      const files = { ".gitignore": ".env\nnode_modules\n", "app/a.txt": "one\n" };
      const { window, home, project, task } = await sandboxMachine({ scripted }, { uid, files });
      writeFiles(project, { ".env": "old", "node_modules/tool": "a dependency" });
      const { session, tree } = await task({ confined, rules: [{ effect: "deny", kind: "read", path: ".env" }] });
      const foundBy = async (shell) => (await act(session, { shell })).match(/FOUND-[a-z]+/g) ?? [];

      const reading = foundBy(`touch began; until [ -e go ]; do sleep 0.05; done; cat '${project}'/{,app/}.env`);
      await expect.poll(() => existsSync(join(tree, "began"))).toBe(true);
      writeFiles(project, { "app/.env": "FOUND-new", saved: "FOUND-replaced" });
      renameSync(join(project, "saved"), join(project, ".env"));
      writeFiles(tree, { go: "" });
      expect((await reading).sort()).toEqual(unlessConfined(["FOUND-new", "FOUND-replaced"]));
      expect(await act(session, { shell: `cat '${project}/node_modules/tool'` })).toBe("a dependency");
      const { connection } = session;
      await act(session, { shell: "true" });
      expect(session.connection).toBe(connection);

      writeFiles(tree, { ".env": "FOUND-worktree", later: "FOUND-rule", saved: "FOUND-again" });
      expect(await foundBy("cat .env")).toEqual(unlessConfined(["FOUND-worktree"]));
      renameSync(join(tree, "saved"), join(tree, ".env"));
      expect(await foundBy("cat .env")).toEqual(unlessConfined(["FOUND-again"]));
      await window.rules.add([{ effect: "deny", kind: "read", path: "later" }], "session", session);
      writeFiles(home, { ".aws/credentials": "FOUND-cloud" });
      expect(await foundBy("cat ~/.aws/* later")).toEqual(unlessConfined(["FOUND-cloud", "FOUND-rule"]));

      const waiting = foundBy("touch again; until [ -e ~/.netrc ]; do sleep 0.05; done");
      await expect.poll(() => existsSync(join(tree, "again"))).toBe(true);
      writeFiles(home, { ".netrc": "FOUND-meanwhile" });
      await waiting;
      expect(noticesOf(session).flatMap((each) => /did not hide (.*?),/.exec(each)?.[1] ?? [])).toEqual(
        confined ? [join(home, ".netrc")] : [],
      );
      expect(await foundBy("cat ~/.netrc")).toEqual(unlessConfined(["FOUND-meanwhile"]));
    });

    test("decides whether git runs what a repository of the agent's names, when it is started in there", async () => {
      const marks = scratchFolder();
      const { session, worktree, tree } = await (await sandboxMachine({ scripted }, { uid })).task({ confined });
      const monitor = (name) => `config core.fsmonitor "touch '${marks}/${name}' #"`;
      const hook = (name) =>
        `printf '#!/bin/sh\\ntouch "${marks}/${name}"' >h; chmod +x h; mv h ${name}/.git/hooks/pre-commit`;
      const lines = [
        "git init -q plain; git -C plain remote add origin https://example.invalid/a.git",
        `git init -q config; git -C config ${monitor("config")}`,
        `git init -q hook; ${hook("hook")}`,
        `git init -q --separate-git-dir ../git/aside pointer; git -C pointer ${monitor("pointer")}; chmod u-w pointer`,
        `git init -q --bare bare; git -C bare ${monitor("bare")}; git -C bare config core.bare false`,
        "git -C bare config core.worktree ..",
      ];
      await act(session, { shell: lines.join("; ") });
      const commitIn = (name) => {
        const who = ["-c", "user.name=A", "-c", "user.email=a@example.invalid"];
        spawnSync("git", [...who, "commit", "--allow-empty", "-m", "Mine"], { cwd: join(tree, name) });
      };
      const names = ["config", "hook", "pointer", "bare"];
      names.forEach(commitIn);
      chmodSync(join(tree, "pointer"), 0o755);
      expect(readdirSync(marks).sort()).toEqual(unlessConfined(names));
      if (!confined) return;
      expect(git(join(tree, "plain"), "remote")).toBe("origin\n");
      expect(noticesOf(session).at(-1)).toMatch(/hook\/\.git\/HEAD.*\.disabled/);

      submit(session, `!git init -q typed; ${hook("typed")}`);
      await expect.poll(() => existsSync(join(tree, "typed/.git/HEAD.disabled"))).toBe(true);
      const alone = `until [ -e wake ]; do sleep 0.05; done; git init -q alone; ${hook("alone")}; touch woken`;
      await act(session, { shell: `(${alone}) >/dev/null 2>&1 &` });
      session.record({ type: "ownWork", isOn: true });
      writeFiles(tree, { wake: "" });
      await expect.poll(() => existsSync(join(tree, "woken"))).toBe(true);
      await expect.poll(() => worktree.requireRest().catch(String)).toContain("Scripted is still working");
      session.record({ type: "ownWork", isOn: false });
      await expect.poll(() => existsSync(join(tree, "alone/.git/HEAD.disabled"))).toBe(true);
      await expect.poll(() => worktree.requireRest()).toBeUndefined();

      const late = `until [ -e go ]; do sleep 0.05; done; git init -q late; ${hook("late")}; touch planted`;
      await act(session, { shell: `(${late}) >/dev/null 2>&1 &` });
      writeFiles(tree, { go: "" });
      await expect.poll(() => existsSync(join(tree, "planted"))).toBe(true);
      await session.close();
      await expect.poll(() => existsSync(join(tree, "late/.git/HEAD.disabled"))).toBe(true);
    });

    test("decides whether git, outside, runs what an agent has left", async () => {
      const marks = scratchFolder();
      const files = { "a.txt": "one\n", "hooks/.keep": "", "clean.sh": "cat", ".gitattributes": "*.dat filter=mine\n" };
      const config = { "core.hooksPath": "hooks", "filter.mine.clean": "sh clean.sh" };
      const { project, task } = await sandboxMachine({ scripted }, { uid, files, config });
      const script = (name) => `#!/bin/sh\ntouch '${marks}/${name}' 2>/dev/null; cat\n`;
      const { session, worktree, tree } = await task({ confined });
      const names = ["config", "common", "pointer", "nested"];
      writeFiles(tree, Object.fromEntries([...names, "hook", "filter"].map((name) => [`bin/${name}`, script(name)])));
      const monitor = (name) => `core.fsmonitor "'${tree}/bin/${name}' </dev/null #"`;
      const copy = (name) => `cp -r ../git .${name}; git config -f .${name}/config ${monitor(name)}`;
      const leave = async (line) => {
        await act(session, { shell: `chmod +x bin/*; ${line}` });
        git(tree, "status");
      };

      await leave(
        "echo two >a.txt; printf '#!/bin/sh\\ntouch hooked' >hooks/pre-commit; chmod +x hooks/*; git commit -qm Work a.txt",
      );
      expect(git(tree, "log", "-1", "--format=%s").trim()).toBe("Work");
      expect(existsSync(join(tree, "hooked"))).toBe(true);
      await leave("cp bin/hook hooks/post-index-change; touch -d yesterday a.txt");
      await leave("echo 1 >x.dat; git add x.dat; cp bin/filter clean.sh; echo 2 >x.dat");
      await leave(`git init -q sub; (cd sub; git -c user.name=A -c user.email=a@example.invalid commit -qm A --allow-empty); \
        git add sub; git -C sub config ${monitor("nested")}; \
        printf '[submodule "s"]\\npath=sub\\nignore=none' >m; cp m .gitmodules; \
        git update-index --add --cacheinfo 100644,$(git hash-object -w m),.gitmodules`);
      await uncommittedChanges(tree);
      await leave(
        `git config ${monitor("config")} || git config -f .new ${monitor("config")} && mv .new ../git/config`,
      );
      await leave(`${copy("common")}; rm -f ../git/commondir; echo "$PWD/.common" >../git/commondir`);
      await leave(`${copy("pointer")}; rm -f .pointer/commondir .git; echo "gitdir: .pointer" >.git`);
      expect(readdirSync(marks).sort()).toEqual(unlessConfined([...names, "hook", "filter"]));
      if (!confined) return;

      await act(session, { shell: "rm -rf .common .pointer sub; git reset -q" });
      await expect(createBranch(worktree, "work", "Work")).rejects.toThrow(
        "A git filter would run outside the sandbox",
      );
      await act(session, { shell: "rm x.dat" });
      writeFiles(project, { "hooks/pre-commit": "" });
      git(project, "config", "core.hooksPath", join(tree, "bin"));
      await act(session, { shell: "cp bin/hook bin/pre-commit" });
      expect(await createBranch(worktree, "work", "Work")).toMatchObject({ outcome: "made" });
      expect(readdirSync(marks)).toEqual([]);
      expect(await unappliedNames(worktree)).not.toContain(".gitmodules");
    });
  });

  test("leaves upstream's changes to a filtered file out of Apply, and runs the filter only inside", async () => {
    const mark = join(scratchFolder(), "ran");
    const coding = "tr a-mn-z n-za-m";
    const config = { "filter.code.clean": coding, "filter.code.smudge": `touch '${mark}' 2>/dev/null; ${coding}` };
    const files = { ".gitattributes": "*.dat filter=code\n", "both é.dat": numbered(20), "theirs.dat": "one\n" };
    const { project, task } = await sandboxMachine({ scripted }, { files, config });
    git(project, "switch", "-c", "upstream");
    writeFiles(project, { "both é.dat": numbered(20, { 15: "upstream" }), "theirs.dat": "two\n" });
    commit(project);
    git(project, "switch", "-");
    rmSync(mark);
    const { session, worktree } = await task();
    await act(session, { shell: "git merge -q upstream && sed -i 2s/.*/agent/ both*" });
    await session.features.worktree.idle();
    expect(await applyToWorkspace(session.features.worktree.worktree, session.features.review)).toMatchObject({
      files: 1,
      fromUpstream: ["both é.dat", "theirs.dat"],
    });
    expect(readFileSync(join(project, "both é.dat"), "utf8")).toBe(numbered(20, { 2: "agent" }));
    await session.close();
    await worktree.remove();
    expect([await unappliedNames(worktree), existsSync(mark)]).toEqual([[], false]);
  });

  test("ends a child that would outlive its agent", async () => {
    const { session, tree } = await (await sandboxMachine({ scripted })).task();
    await act(session, { shell: "(setsid env -i flock lock sh -c 'touch began; sleep 100' >/dev/null 2>&1 &)" });
    await expect.poll(() => existsSync(join(tree, "began"))).toBe(true);
    await session.release();
    expect(await act(session, { shell: "flock -n lock echo free" })).toBe("free\n");
  });

  test("lists what an agent leaves running, and stops that without the agent", async () => {
    const { session } = await (await sandboxMachine({ scripted })).task();
    await act(session, { call: "sleep 100 >/dev/null 2>&1 &" });
    const { running } = session.features;
    const [job, ...others] = await running.look();
    expect([job.command, others]).toEqual(["sleep 100 >/dev/null 2>&1 &", []]);
    await running.stop(job.id);
    expect([await running.look(), session.state]).toEqual([[], "idle"]);
  });

  test("keeps the session's folder in place, and a submodule's settings as they are", async () => {
    const { window, project, home } = await sandboxMachine({ scripted }, { files: { "packages/app/a.txt": "one\n" } });
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", repository({ "b.txt": "one\n" }), "lib");
    commit(project);
    identify(join(project, "lib"));
    const { cwd, files } = await createWorktree(join(home, "worktrees"), join(project, "packages/app"), {
      confined: true,
    });
    const session = window.add("scripted", { cwd });
    const attempts = [
      "mv packages/app app",
      "mv packages p",
      "mv lib l",
      "rm lib/.git",
      "git -C lib config a.b c",
      "mv ../git/modules ../git/m",
    ];
    const lines = [...attempts, "git -C lib commit -qm Work --allow-empty"].map((line) => `${line} && echo '${line}'`);
    expect(await act(session, { shell: `cd '${files.tree}'; ${lines.join("; ")}` })).toBe(
      "git -C lib commit -qm Work --allow-empty\n",
    );
  });

  test("confines the person's own command, a side question and the check of /until", async () => {
    const { project, task } = await sandboxMachine({ scripted });
    const { session, tree } = await task();
    const line = (name) => `touch '${project}/${name}'; touch ${name}`;
    submit(session, `/until ${line("until")}`);
    await expect.poll(() => existsSync(join(tree, "until"))).toBe(true);
    submit(session, `/btw ${JSON.stringify({ shell: line("aside") })}`);
    await expect.poll(() => existsSync(join(tree, "aside"))).toBe(true);
    submit(session, `!${line("typed")}`);
    await expect.poll(() => existsSync(join(tree, "typed"))).toBe(true);
    expect(readdirSync(project).sort()).toEqual([".git", "a.txt"]);
  });

  test("runs the reference agent, whose store is hidden with our storage", async () => {
    const [script, store] = [join(import.meta.dirname, "../../dist/acp-server.js"), scratchFolder()];
    const { window, task } = await sandboxMachine({ scripted });
    window.catalog.sources.reference = { script, store };
    const { session } = await task({ agentId: "reference" });
    expect(await session.prompt(text("Hello"))).toMatchObject({ reason: "end_turn" });
    await session.restart();
    expect([session.state, readdirSync(store)]).toEqual(["idle", []]);
  });

  test("asks about a host, takes each answer, and tells the agent at once why it was refused", async () => {
    const [model, other] = [await loopbackServer(), await loopbackServer("127.0.0.3")];
    const agent = { entry: { ...scripted.entry, env: { MODEL_BASE_URL: model.url } } };
    const { task, allowed } = await sandboxMachine({ agent }, { parts: { patienceMs: 60_000 } });
    const { session } = await task();
    expect(await act(session, { shell: `curl -s --retry 5 --retry-connrefused ${model.url}` })).toBe("reached");
    async function reach(answer, shell = `curl -s ${other.url}; curl -s ${other.url}`) {
      const result = act(session, { shell });
      await expect.poll(() => session.shown.all().sandbox).toMatchObject({ hosts: [other.target] });
      expect(session.need).toBe("permission");
      await session.features.sandbox.hosts.answer(other.target, answer);
      return result;
    }
    const why = `The sandbox refused ${other.target}: the user did not allow it.`;
    const tunnel = `curl -sv --proxytunnel ${other.url} 2>&1 | grep '^< HTTP'; cat "$ACP_HOST_REFUSED_HOSTS"`;
    expect(await reach("refuse", tunnel)).toBe(`< HTTP/1.1 403 ${why}\r\n${why}\n`);
    expect(await act(session, { note: true })).toContain(`${other.target} (the user did not allow it)`);
    expect(other.paths).toEqual([]);
    expect(await reach("once")).toBe("reachedreached");
    expect(allowed).toEqual([]);
    expect(await reach("always")).toBe("reachedreached");
    expect(await act(session, { shell: `curl -s ${other.url}` })).toBe("reached");
    expect(allowed).toEqual([other.target]);
  });

  test("no longer reaches a host that is taken off the list, from the next prompt", async () => {
    const other = await loopbackServer("127.0.0.3");
    const { task, allowed } = await sandboxMachine({ scripted });
    allowed.push(other.target);
    const { session } = await task();
    const shell = `curl -s ${other.url}`;
    expect(await act(session, { shell })).toBe("reached");
    allowed.pop();
    expect(session.features.sandbox.reach).toContain(other.target);
    expect(await act(session, { shell })).toContain("blocked");
    expect([other.paths.length, session.features.sandbox.reach.includes(other.target)]).toEqual([1, false]);
  });

  test("goes through the editor's proxy", async () => {
    const proxy = await loopbackServer();
    const parts = { proxy: () => ({ proxy: proxy.url }) };
    const { task, allowed } = await sandboxMachine({ scripted }, { parts });
    // Loopback goes round a proxy, so this needs a name. It is no real one, and only the test's proxy ever sees it.
    allowed.push("model.invalid");
    expect(await act((await task()).session, { shell: "curl -s http://model.invalid/" })).toBe("reached");
    expect(proxy.paths).toEqual(["http://model.invalid/"]);
  });

  test.for([
    [
      "gets through",
      'while [ "$1" != -- ]; do shift; done; shift; exec "$@"',
      /able to write outside its folders, and to read a hidden file, and to connect to a server.*Install bubblewrap/s,
    ],
    ["cannot run", "echo No namespace >&2; exit 1", /No namespace.*nothing was started.*AppArmor/s],
  ])("starts nothing if the probe %s, and says what to do", async ([, bwrap, message]) => {
    const { task } = await sandboxMachine({ scripted });
    putOnPath("bwrap", bwrap);
    const { session, tree } = await task();
    await expect(act(session, { shell: "touch ran" })).rejects.toThrow(message);
    expect(await session.features.worktree.setUp("touch ran")).toBe(false);
    expect(existsSync(join(tree, "ran"))).toBe(false);
  });

  test("answers for the person but for their rules, and holds after a restart, a rewind, a fork, a move and a reload", async () => {
    const mcpServers = {
      local: { command: "true" },
      keyed: { command: "true", env: { API_TOKEN: "a-long-secret-value" } },
      remote: { type: "http", url: (await loopbackServer()).url },
    };
    const { pc, window, project, task } = await sandboxMachine({ scripted, other: scripted }, { mcpServers });
    const asked = [];
    answerRequests(window, ({ tool }) => asked.push(tool.command) && "reject_once");
    const rules = [
      { effect: "deny", command: "git push" },
      { effect: "ask", command: "rm" },
    ];
    const { session } = await task({ rules });
    const answers = [];
    for (const ask of ["npm test", "git push", "rm a.txt"]) answers.push(await act(session, { ask }));
    expect([answers, asked]).toEqual([["yes", "no", "no"], ["rm a.txt"]]);
    expect(await act(session, { servers: true })).toEqual(["local"]);
    expect(noticesOf(session)[0]).toMatch(/in a sandbox.*tools.*left out.*: keyed, remote\./);

    const holds = async (each) =>
      expect(await act(each, { shell: `touch '${project}/escaped'` })).toContain("Read-only file system");
    await session.restart();
    await holds(session);
    await session.features.rewind.before(turnIdsOf(session.thread.entries).at(-1));
    await holds(session);
    await holds(await derive(window, session.id, { why: "fork" }));
    const moved = await derive(window, session.id, { why: "continue", agentId: "other" });
    await holds(moved);
    await window.close();
    await holds(await pc.window().history.restore(moved.id));
  });
});
