import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/paths.mjs";
import { modeOf } from "../../src/core/thread/controls.ts";
import { ruleBook } from "../permissions/support.ts";
import { machine } from "../support/host.ts";
import { text } from "../support/sessions.ts";
import { realAgent } from "./support/real-agent.ts";

const FILES = ["a", "b", "c", "d", "e", "f", "g"].map((name) => `src/${name}.ts`);
const TEST = `import test from "node:test";\ntest("adds up", () => {});\n`;
const CONFIG = { compilerOptions: { noEmit: true, types: [], lib: ["es5"] }, include: ["src"] };

const runs = (cwd: string) => [
  "npx tsc --noEmit 2>&1 | head -20",
  "node --test 2>&1 | tail -15",
  `cd "${cwd}" && npx tsc -p . && echo "types are fine"`,
  "node --test test/sum.test.mjs 2>&1 | grep -E 'pass|fail'",
  'npx tsc --noEmit --pretty false; echo "exit: $?"',
  "node --test --test-reporter=tap | grep -c '^ok'",
  "npx tsc --listFilesOnly | grep -v node_modules | sort | wc -l",
  "(cd test && node --test sum.test.mjs 2>&1 | tail -n 8)",
  "npx tsc --strict 2>&1 | grep -A 2 error || true",
  "node --test --test-name-pattern='adds up' 2>/dev/null | sed -n '1,12p'",
  "npx tsc && node --test 2>&1 | tail -5",
  "npx tsc --version && node --test > /dev/null && echo done",
];

test("with Claude, a plan, seven edited files and a dozen piped checks ask at most four questions", async () => {
  const agent = await realAgent("claude");
  onTestFinished(agent.dispose);
  const { model, tools } = agent;
  const { cwd, window } = machine({ agent }, { rules: ruleBook().rules });
  for (const folder of ["src", "test", "node_modules/.bin"]) mkdirSync(join(cwd, folder), { recursive: true });
  for (const file of FILES) writeFileSync(join(cwd, file), "export const count = 1;\n");
  writeFileSync(join(cwd, "test/sum.test.mjs"), TEST);
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify(CONFIG));
  symlinkSync(join(root, "node_modules/.bin/tsc"), join(cwd, "node_modules/.bin/tsc"));

  const { add, requests } = window();
  const session = add();
  const asked: string[] = [];
  // The person allows all edits at the first, and takes the rule that a command's card puts forward.
  requests.onDidChange(() => {
    const [question] = requests.of(session);
    if (!question) return;
    const { details, options, offers } = question;
    const offer = details.command === undefined ? undefined : offers.find(({ leads }) => leads);
    asked.push(offer?.label ?? details.command ?? details.heading);
    if (offer) void question.allowByRule(offer);
    else
      question.answer(options.find(({ kind }) => kind === (details.files.length > 0 ? "allow_always" : "allow_once")));
  });
  await session.start();
  await session.setControl(modeOf(session.thread.controls).id, "plan");

  model.script(
    { call: { name: "ExitPlanMode", input: { plan: "# Count to two\n- Edit seven files\n- Check them" } } },
    ...FILES.flatMap((file) => [
      { call: tools.read(join(cwd, file)) },
      { call: tools.edit(join(cwd, file), "export const count = 1;", "export const count = 2;") },
    ]),
    ...runs(cwd).map((line) => ({ call: tools.shell(line) })),
  );
  await session.prompt(text("Count to two"));

  expect(asked).toEqual([
    "Claude wants to go ahead with its plan",
    "Claude wants to edit a file",
    "Always allow `npx tsc` with usual arguments here",
    "Always allow `node --test` with usual arguments here",
  ]);
  for (const file of FILES) expect(readFileSync(join(cwd, file), "utf8")).toBe("export const count = 2;\n");
  const commands = session.thread.entries.filter(({ kind }) => kind === "execute");
  expect(commands.map(({ status, permission }) => [status, permission?.rule !== undefined])).toEqual(
    runs(cwd).map(() => ["completed", true]),
  );
  const results = JSON.parse(model.requests.at(-1)).filter(({ role }) => role === "tool");
  expect(JSON.stringify(results)).toMatch(/pass 1.*types are fine.*exit: 0.*Version \d/s);
});

test("while Claude plans, a command comes to our rules, and not to the check of its auto mode", async () => {
  const agent = await realAgent("claude", { onDefaults: true });
  onTestFinished(agent.dispose);
  const window = machine({ agent }, { rules: ruleBook().rules }).window();
  const session = window.add();
  await window.rules.add([{ effect: "deny", command: "node" }], "session", session);
  await session.start();
  await session.setControl(modeOf(session.thread.controls).id, "plan");
  agent.model.script({ call: agent.tools.shell("node serve.js") });
  await session.prompt(text("Plan it"));
  const { entries } = session.thread;
  expect(entries.find(({ kind }) => kind === "execute").permission.rule).toBeDefined();
  // The mock model has no such check. Where Claude wanted one, it says so, and only then asks.
  expect(JSON.stringify(entries)).not.toMatch(/auto mode/i);
});
