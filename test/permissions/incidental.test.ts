import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { whyAsked } from "../../src/core/permissions/explain.ts";
import { parseShell } from "../../src/core/permissions/shell.ts";
import { scratchFolder } from "../support/sessions.ts";
import { allow, command, deny, judge } from "./support.ts";

const RULES = [
  allow({ command: "npx ava" }),
  allow({ command: "git commit" }),
  allow({ command: "git diff", match: "names" }),
  allow({ command: "node check.js", match: "exact" }),
  allow({ command: "sh <<< ls", match: "exact" }),
  allow({ kind: "edit", path: "./logs" }),
  deny({ path: "src/key" }),
  deny({ command: "git commit --amend" }),
  deny({ command: "uniq" }),
  { effect: "ask", command: "wc" },
];
const commit = (body, start = "'EOF'") => `git commit -m "$(cat <<${start}\n${body}\nEOF\n)"`;

function inProject(line, rules = RULES) {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "src/deep"), { recursive: true });
  symlinkSync("src/deep", join(cwd, "deep"));
  symlinkSync("..", join(cwd, "out"));
  return judge(rules, command(line.replace("PROJECT", cwd)), cwd);
}

describe.runIf(process.platform !== "win32")("beside an allowed command", () => {
  test.each([
    "npx ava test/a.js --verbose 2>&1 | tail -5",
    "npx ava | grep -iE -A 3 'fail|error' | sort -u | head -n 20",
    "npx ava | sed -n '1,20p' | cut -d: -f1 | tr -d ' ' | cat",
    "npx ava && echo done || true",
    'npx ava; echo "exit: $?"',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the shell's
    "npx ava | tail; printf '%s\\n' ${PIPESTATUS[0]}",
    "cd src && npx ava && cd .. && npx ava > logs/a",
    "(cd deep && npx ava); npx ava > logs/a",
    "cd 'PROJECT' && node check.js 2>&1 | tail -5",
    "bash -lc 'git diff src | head'",
    commit('Don\'t round `total()` twice (#12)\n\nIt cost $5; see "cart".\n\nBy: A <a@example.com>'),
  ])("%j needs no further rule", async (line) => {
    expect((await inProject(line)).effect).toBe("allow");
  });

  test.each([
    ...["grep -f x", "grep -r x", "grep x y", "grep -e x y", "grep x -v", "grep *", "grep ^x", "grep $X", "head x"],
    ...["sort -o x", "sort -uox", "sort --compress-program=sh", "sort --files0-from=-", "tail -f x", "tail -f"],
    ...["sed -n 1wx", "sed -i 1d x", "sed 1e", "tee x", "xargs echo", "./tail", "A=1 tail", "tail > x", "tail < x"],
    ...["echo *", "echo $KEY", "echo ~", "echo $(tail)", "printf -v PATH .", "printf %n PATH", "cat <<< $KEY"],
  ])("`| %s` is asked", async (filter) => {
    expect((await inProject(`npx ava | ${filter}`)).effect).toBe("ask");
  });

  test.each([
    ...["cd ..", "cd out", "cd deep/..", "cd deep && cd ..", "cd src; cd ..", "cd missing", "cd", "cd -", "cd $X"],
    ...["cd -P src", "CDPATH=/ cd src", "pushd src", "cd src && echo x > logs/a", "cd src; echo x > ../logs/a"],
    ...["cd src && true & echo x > logs/a", "true | cd src; echo x > logs/a", "cat"],
  ])("`%s` is asked", async (first) => {
    expect((await inProject(`${first} && npx ava`)).effect).toBe("ask");
  });

  test("a bare folder name is asked where the shell may look for it elsewhere", async () => {
    vi.stubEnv("CDPATH", "/");
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await inProject("cd src && npx ava")).effect).toBe("ask");
    expect((await inProject("cd ./src && npx ava")).effect).toBe("allow");
  });

  test.each([
    commit("Fix", "EOF"),
    'git commit -m "$(cat file)"',
    "git commit -m $(cat <<'EOF'\nFix *\nEOF\n)",
    commit("a\nEOF\nbad\ncat <<'EOF'"),
    commit("a) `bad`"),
    `${commit("it's")} -m ')"; bad; "'`,
  ])("the message of %j is not taken for constant text", async (line) => {
    expect((await inProject(line, [allow({ command: "git commit" })])).effect).toBe("ask");
  });

  test.each([
    ["npx ava | uniq", "deny"],
    ["npx ava | wc -l", "ask"],
    ["cd src && npx ava key", "ask"],
    ["cd src && npx ava > key", "deny"],
    ["npx ava $(echo src/kez | tr z y)", "ask"],
    ["npx ava \"$(cat <<'E'\nsrc/key\nE\n)\"", "ask"],
    ["git commit \"$(cat <<'E'\n--amend\nE\n)\"", "deny"],
  ])("a rule against %j still wins: %s", async (line, effect) => {
    expect((await inProject(line)).effect).toBe(effect);
  });

  test.each([
    "node check.js -f",
    "CI=1 node check.js",
    "cd src && node check.js",
    "echo y | node check.js",
    "node check.js <<< y",
    "sh",
  ])("an exact rule does not cover %j", async (line) => expect((await inProject(line)).effect).toBe("ask"));

  test("a line with nothing else in it needs a rule like any other", async () => {
    expect((await inProject("cd src && echo hello")).effect).toBe("ask");
    expect((await inProject("echo hello", [allow({ command: "echo" })])).effect).toBe("allow");
  });

  test.each([
    ["npx ava | tee log", "No rule covers `tee log`."],
    ["npx ava > log", "No rule covers editing `log`."],
    ["git diff src --stat", "No rule covers `--stat` after `git diff`."],
    ["PATH=. npx ava", "No rule covers the variables before `npx ava`."],
    ["cd src && node check.js", "No rule covers `node check.js` in another folder."],
    ["npx ava > $LOG", "No rule covers what only the shell can work out here."],
    ["npx ava; a; b; c; d", "No rule covers `a`, `b`, `c`, and 1 more."],
    ["npx ava | wc", "Asked because of your ask rule for `wc`."],
    ["make | tail", undefined],
  ])("the request for %j says %j", async (line, why) => {
    expect(whyAsked(await inProject(line))).toBe(why);
  });
});

test("on Windows, where these names can be other programs, a filter and a `cd` need their rules", () => {
  const { commands } = parseShell("cd src && npm test | sort && echo done", true);
  expect(commands.map(({ isInert, leadsTo }) => isInert || leadsTo !== undefined)).toEqual([
    false,
    false,
    false,
    false,
  ]);
});
