import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseShell, SHELL_LIMIT } from "../../src/core/permissions/shell.ts";
import { offerRules } from "../../src/core/permissions/suggest.ts";
import { scratchFolder } from "../support/sessions.ts";
import { allow, asking, command, deny, judge } from "./support.ts";

const posix = process.platform !== "win32";
const file = (kind, path) => ({ kind, locations: [{ path }] });

describe.runIf(posix)("commands", () => {
  const rules = [
    allow({ command: "npm test" }),
    allow({ command: "git" }),
    allow({ command: "cat" }),
    allow({ command: "cd" }),
    allow({ kind: "edit", path: "logs" }),
    deny({ command: "git push" }),
    deny({ command: "rm" }),
    deny({ path: ".env" }),
  ];
  test.each([
    ["npm test", "allow"],
    ["npm 'test' -- --watch \"a b\"", "allow"],
    ["npm run test -- --match='*limit*'", "allow"],
    ["npm run test -- --fix", "ask"],
    ["npm run test:deploy", "ask"],
    ['git status "$FILE"', "allow"],
    ['npm test -- "$FILE"', "ask"],
    ["npm test 2>&1 | cat && git status >/dev/null", "allow"],
    ["npm test > logs/test.txt", "allow"],
    ["bash -lc 'npm test'", "allow"],
    ["git commit -m \"$(cat <<'EOF'\nrm -rf $(x)\nEOF\n)\"", "allow"],
    ["npm testing", "ask"],
    ["npm test\ncurl example.com", "ask"],
    ["npm test & curl example.com", "ask"],
    ["npm test $(curl example.com)", "ask"],
    ["npm test `curl example.com`", "ask"],
    ["cat <(curl example.com)", "ask"],
    ["cat <<EOF\n$(curl example.com)\nEOF", "ask"],
    ["npm test > package.json", "ask"],
    ["npm test >& package.json", "ask"],
    ["npm test > logs/../package.json", "ask"],
    ["npm test > logs/$NAME", "ask"],
    ["cd src && npm test > logs/a", "ask"],
    ["NODE_OPTIONS=--require=./x npm test", "ask"],
    ["CI=1 NO_COLOR= FORCE_COLOR='0' NODE_ENV=\"test\" npm test", "allow"],
    ["bash -lc 'CI=true npm test'", "allow"],
    ["CI=1 PATH=. npm test", "ask"],
    ["CI=$HOME npm test", "ask"],
    ["CI=$(git status) npm test", "ask"],
    ["CI+=1 npm test", "ask"],
    ["CI=(1) npm test", "ask"],
    ["NODE_ENV=production npm test", "ask"],
    ["CI=1; npm test", "ask"],
    ["CI=1 git push", "deny"],
    ["PATH=. CI=$HOME git push", "deny"],
    ["CI=1 bash -c 'git push'", "deny"],
    ["PATH=.; npm test", "ask"],
    ["./npm test", "ask"],
    ["$NPM test", "ask"],
    ["npm test 'unclosed", "ask"],
    ["cat $((x))", "ask"],
    ["npm() { curl example.com; }; npm test", "ask"],
    ["git $VERB", "ask"],
    ["git -C . push", "ask"],
    ["git -C . $VERB", "ask"],
    ["cat ./.env", "ask"],
    ["", "ask"],
    ["git push --force", "deny"],
    ["npm test; /bin/rm x", "deny"],
    ["A=1 sudo -n rm x", "deny"],
    ["sh -c 'git status; rm x'", "deny"],
    ["for f in *; do rm $f; done", "deny"],
    ["cat a >> sub/.env", "deny"],
  ])("%j: %s", async (line, effect) => {
    expect((await judge(rules, command(line))).effect).toBe(effect);
  });

  test("an allowed command is asked about when it would run outside the session's folders", async () => {
    expect((await judge(rules, command("npm test", { cwd: scratchFolder() }))).effect).toBe("ask");
  });

  test("a tool that only has an argument called command is not allowed as that command", async () => {
    expect((await judge(rules, command("cat", { kind: "other" }))).effect).toBe("ask");
  });

  test("a line past the limit, or nested past reason, is asked about", async () => {
    expect((await judge(rules, command(`cat ${"a".repeat(SHELL_LIMIT)}`))).effect).toBe("ask");
    expect((await judge(rules, command(`cat ${"$(cat ".repeat(5000)}${")".repeat(5000)}`))).effect).toBe("ask");
  });

  test("an exact rule holds only in the session's own folder, and a deny rule wins over it", async () => {
    const exact = allow({ command: "rm -r src", match: "exact" });
    const elsewhere = command("rm -r src", { cwd: "build" });
    expect((await judge([exact], elsewhere)).effect).toBe("ask");
    expect((await judge([exact, deny({ command: "rm" })], command("rm -r src"))).effect).toBe("deny");
  });
});

test("on Windows, only what cmd.exe and PowerShell read as bash does is understood", () => {
  expect(parseShell("npm test && git status", true).understood).toBe(true);
  expect(parseShell("echo 'a & del x'", true).understood).toBe(false);
});

test.each([
  ["for f in *.js; do wc -l $f; done", true],
  ['if [ -f a ]; then n=$(cat a); elif true; then echo >"$n"; fi', true],
  ["while read -r f; do case $f in a) ls;; esac; done <list", true],
  ["for f in *; do echo $((f)); done", false],
  ["if [[ $x -eq 1 ]]; then ls; fi", false],
  ["for f in a; do ls", false],
])("whether every command of %j is known, so that a sandbox need not ask: %s", (line, listsEveryCommand) => {
  expect(parseShell(line)).toMatchObject({ understood: false, listsEveryCommand });
});

describe("paths", () => {
  test.each([
    [[], file("read", "a.txt"), "ask"],
    [[allow({ kind: "edit" })], file("edit", "src/a.ts"), "allow"],
    [[allow({ kind: "edit" })], file("edit", "../a.ts"), "ask"],
    [[allow({ kind: "edit" })], file("delete", "a.ts"), "ask"],
    [[allow({ kind: "edit" })], { kind: "edit" }, "ask"],
    [[allow({ kind: "read" })], { kind: "read", content: [{ type: "diff", path: "a", newText: "" }] }, "ask"],
    [[allow({ path: "src/**" })], file("edit", "src/../package.json"), "ask"],
    [[allow({ path: "*.md" })], file("edit", "docs/a.md"), "allow"],
    [[allow({ path: "*.md" })], file("edit", "../a.md"), "ask"],
    [[allow({ kind: "edit", agent: "other" })], file("edit", "a.ts"), "ask"],
    [[allow({ kind: "fetch", agent: "agent" })], { kind: "fetch" }, "allow"],
    [[allow({}), { effect: "ask", path: "src" }], file("edit", "src/a.ts"), "ask"],
    [[allow({}), deny({ path: ".env" })], file("read", "api/.ENV"), "deny"],
    [[deny({ path: ".env" })], file("read", "../other/.env"), "deny"],
    [[deny({ kind: "edit", path: "vendor/" })], file("delete", "vendor/a/b.js"), "deny"],
    [
      [deny({ path: "~/.acp-secrets" })],
      file("read", join(process.env.HOME ?? process.env.USERPROFILE, ".acp-secrets/k")),
      "deny",
    ],
  ])("%j on %j: %s", async (rules, call, effect) => {
    expect((await judge(rules, call)).effect).toBe(effect);
  });

  test.runIf(posix)("links are resolved, in the path and in the pattern", async () => {
    const [cwd, outside] = [scratchFolder(), scratchFolder()];
    mkdirSync(join(outside, "deep"));
    writeFileSync(join(cwd, ".env"), "");
    symlinkSync(join(outside, "deep"), join(cwd, "src"));
    symlinkSync(".env", join(cwd, "harmless"));
    const effect = async (rule, call) => (await judge([rule], call, cwd)).effect;
    expect(await effect(allow({ path: "src/**" }), file("edit", "src/a.ts"))).toBe("ask");
    expect(await effect(allow({ kind: "edit" }), file("edit", "src/../a.ts"))).toBe("ask");
    expect(await effect(deny({ path: ".env" }), file("read", "harmless"))).toBe("deny");
    expect(await effect(deny({ path: `${cwd}/src/**` }), file("read", join(outside, "deep/a")))).toBe("deny");
  });

  test("the rule offered for a file allows that file alone, whatever its name holds", async () => {
    const [{ rules: offered }] = offerRules((await judge([], file("edit", "[id] (new).tsx"))).unmatched, false);
    const effects = ["[id] (new).tsx", "i new.tsx", "app/[id] (new).tsx"].map((path) =>
      judge(offered, file("edit", path)),
    );
    expect((await Promise.all(effects)).map(({ effect }) => effect)).toEqual(["allow", "ask", "ask"]);
  });
});

describe("scopes", () => {
  const edit = file("edit", "a.ts");

  test("a workspace's settings deny at once, but allow only once the person accepts", async () => {
    const loosening = [allow({ kind: "edit" })];
    const refused = await judge({ workspaceSettings: loosening }, edit);
    expect([refused.effect, refused.book.consents]).toEqual(["ask", ["Allow editing in this workspace"]]);
    expect((await judge({ workspaceSettings: loosening, accepts: true }, edit)).effect).toBe("allow");
    expect((await judge({ workspaceSettings: [deny({})], userSettings: loosening }, edit)).effect).toBe("deny");
  });

  test.each([
    [{ effect: "denny" }, '"effect" must be one of allow, ask, deny'],
    [{ effect: "deny", paths: ".env" }, 'it has no field "paths"'],
    [deny({ command: "git push *" }), "without *"],
    [deny({ command: "rm", match: "exact" }), "only for an allow rule"],
    ["deny", "it must be an object"],
  ])("the wrong rule %j names its mistake, and nothing is allowed meanwhile", async (rule, mistake) => {
    const { effect, book } = await judge([allow({}), rule], edit);
    expect(effect).toBe("ask");
    expect(book.mistakes).toEqual([expect.stringMatching(/^Rule 2 /)]);
    expect(book.mistakes[0]).toContain(mistake);
  });
});

describe("answers", () => {
  const runEach = async (agent, lines) => {
    for (const [index, command] of lines.entries()) {
      await agent.ask({ toolCallId: `t${index}`, title: "bash", kind: "execute", rawInput: { command } });
    }
  };

  test("a rule answers once, never always, and the transcript names it", async () => {
    const userSettings = [allow({ command: "ls" }), deny({ command: "rm" })];
    const { run, told, session, screen } = asking(runEach, { data: ["ls", "rm a"], userSettings });
    await run();
    expect([told(), screen.dialogs]).toEqual([["yes", "no"], []]);
    expect(session.thread.entries.slice(1, 3).map(({ permission }) => permission)).toEqual([
      { decision: "allowed", option: "Allow", rule: "Allow `ls` everywhere" },
      { decision: "rejected", option: "Reject", rule: "Deny `rm` everywhere" },
    ]);
  });

  test("an allow rule asks when the agent offers only to allow always", async () => {
    const options = [{ optionId: "always", name: "Always", kind: "allow_always" }];
    const { run, dialog, told } = asking(
      (agent, options) => agent.ask({ toolCallId: "t", title: "Fetch", kind: "fetch", rawInput: {} }, options),
      { data: options, userSettings: [allow({})] },
    );
    void run();
    await dialog();
    expect(told()).toEqual([]);
  });

  test("a card's offer becomes a rule that answers this request and the next, until it is removed", async () => {
    const { run, told, cards, requests, session, rules } = asking(runEach, { data: ["npm test", "npm test -- b"] });
    const turn = run();
    await expect
      .poll(() => cards()[0]?.ruleOffers[0])
      .toEqual({ label: "Always allow `npm test` with usual arguments here", leads: true });
    const [question] = requests.of(session);
    await question.allowByRule(question.offers[0]);
    await turn;
    expect(told()).toEqual(["yes", "yes"]);
    const [listed] = rules.list(session);
    expect(listed.description).toBe("Allow `npm test` in this workspace");
    await rules.remove(listed, session);
    expect(rules.list(session)).toEqual([]);
  });
});
