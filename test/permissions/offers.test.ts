import { describe, expect, test } from "vitest";
import { offerRules } from "../../src/core/permissions/suggest.ts";
import { command, judge } from "./support.ts";

const offersFor = async (line, more) => offerRules((await judge([], command(line, more))).unmatched, true);
const any = (words) => `\`${words}\` with any arguments`;
const usual = (words) => `\`${words}\` with usual arguments`;

describe.runIf(process.platform !== "win32")("the rules on offer", () => {
  test.each([
    ["npx ava a.js 2>&1 | tail -5", usual("npx ava"), ["exactly `npx ava a.js`"]],
    ["python -m pytest -x", usual("python -m pytest"), ["exactly `python -m pytest -x`"]],
    ["tsc && npm test", `\`tsc\` and ${usual("npm test")}`, ["exactly `tsc && npm test`"]],
    ["git diff && git status", "`git diff` and `git status`", ["exactly `git diff && git status`"]],
    ["git reset --hard", "exactly `git reset --hard`", ["git reset --hard", "git reset", "git"].map(any)],
    ["eslint --fix", "exactly `eslint --fix`", [usual("eslint --fix")]],
    ["npm test >> log", "exactly `npm test >> log`", []],
    ["rm -rf *", undefined, ["rm -rf", "rm"].map(any)],
    ["git commit -m \"$(cat <<'E'\nFix it\nE\n)\"", undefined, ["git commit -m", "git commit", "git"].map(any)],
    ["make\nmake install", undefined, [`\`make\` and ${any("make install")}`, any("make")]],
    ["npm test > ../log", undefined, []],
    ["A=$B make", "exactly `A=$B make`", []],
  ])("for %j lead with %j, go on with %j, and each answers it", async (line, leading, others) => {
    const offers = await offersFor(line);
    const label = (subject) => `Always allow ${subject} here`;
    expect(offers.filter(({ leads }) => leads).map(({ label }) => label)).toEqual(leading ? [label(leading)] : []);
    expect(offers.filter(({ leads }) => !leads).map(({ label }) => label)).toEqual(others.map(label));
    for (const { rules } of offers) expect((await judge(rules, command(line))).effect).toBe("allow");
  });

  test.each([
    ["git checkout -b feature", "git checkout -- ."],
    ["git reset HEAD a.ts", "git reset --hard"],
    ["git clean -n", "git clean -n -e x -f"],
    ["git push", "git push --force"],
    ["git branch", "git branch -D main"],
    ["git stash", "git stash clear"],
    ["git diff", "git diff --output=src/a.ts"],
    ["git diff", "git diff /etc/passwd a"],
    ["git diff", "git diff ../other"],
    ["git diff", "git diff $FLAGS"],
    ["pytest --basetemp tmp", "pytest --basetemp src"],
    ["pytest", "pytest --basetemp src"],
    ["pytest", "pytest --junitxml=src/a.py"],
    ["pytest", "pytest -p other"],
    ["pytest", "pytest --cov-report html:src"],
    ["pytest", "pytest @arguments"],
    ["npm test", "npm test --script-shell ./other"],
    ["npm test", "npm test -- -u"],
    ["npm test", "npm test $FLAGS"],
    ["npm test", "npm test *"],
    ["go test", "go test -exec other ./..."],
    ["node --test", "node --test --test-reporter data:text/javascript,1"],
    ["dotnet build", "dotnet build /t:Clean"],
    ["gcc a.c", "gcc a.c -o src/a.c"],
    ["rubocop", "rubocop -x"],
    ["npx tsc", "npx rimraf src"],
    ["npm test", "npm publish"],
    ["make test", "make test deploy"],
    ["npm run clean", "npm run clean -- src"],
    ["cd build && rm -r src", "rm -r src"],
    ["echo ls | sh", "sh"],
    ["echo ls | sh", "echo rm a | sh"],
  ])("for %j do not lead with one that allows %j", async (line, worse) => {
    const [{ leads, rules }] = await offersFor(line);
    expect([leads, (await judge(rules, command(worse))).effect]).toEqual([true, "ask"]);
  });

  test.each([
    ["pytest", "pytest -xvs tests/a.py::test_b -k 'one and not two' --tb=short"],
    ["npm test", "npm test -- --run src/a.test.ts -t 'adds (twice)'"],
    ["node --test", "node --test test/*.test.js"],
    ["go test", "go test -race -count=1 -run TestA ./..."],
    ["cargo test", "cargo test -p core parse::empty -- --nocapture"],
    ["npx tsc", "npx tsc --noEmit -p ."],
  ])("for %j lead with one that allows %j", async (line, later) => {
    expect((await judge((await offersFor(line))[0].rules, command(later))).effect).toBe("allow");
  });

  test("for a command in another folder have no exact one", async () => {
    const offers = await offersFor("rm -r src", { cwd: "build" });
    expect(offers.filter(({ leads, rules }) => leads || rules[0].match)).toEqual([]);
  });
});
