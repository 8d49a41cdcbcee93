import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/sessions.ts";
import { asking } from "./support.ts";

const calling = (options) =>
  asking(async (agent, _, words) => {
    for (const [method, params] of JSON.parse(words)) await agent.request(method, params).catch(() => {});
  }, options);
const read = (path) => ["fs/read_text_file", { path }];
const write = (path) => ["fs/write_text_file", { path, content: "new" }];

test("a file inside the session's folders is read and written without a question", async () => {
  const { run, session, told, screen } = calling();
  const path = join(session.cwd, "a.txt");
  await run(JSON.stringify([write(path), read(path)]));
  expect([told(), screen.dialogs]).toEqual([[{}, { content: "new" }], []]);
});

test("outside the folders the person is asked first: directly, by .. or through a link", async () => {
  const { run, session, dialog, told } = calling();
  const outside = scratchFolder();
  const secret = join(outside, "secret");
  writeFileSync(secret, "old");
  symlinkSync(outside, join(session.cwd, "link"), "junction");
  const paths = [
    secret,
    [session.cwd, "..", basename(outside), "secret"].join(sep),
    join(session.cwd, "link", "secret"),
  ];
  const turn = run(JSON.stringify(paths.flatMap((path) => [read(path), write(path)])));
  for (let number = 1; number <= 6; number++) {
    const shown = await dialog(number);
    expect(shown.heading).toBe(`Fake wants to ${number % 2 ? "read" : "edit"} a file`);
    expect(shown.text).toContain(`${secret.replaceAll(sep, "/")} is outside the session's folders`);
    shown.press("Reject");
  }
  await turn;
  expect(told()).toEqual(Array(6).fill(expect.stringContaining("the user did not allow it")));
  expect(readFileSync(secret, "utf8")).toBe("old");
});

test("consent for the session covers reading that file again, but not writing it", async () => {
  const { run, dialog, told } = calling();
  const path = join(scratchFolder(), "notes");
  writeFileSync(path, "old");
  const turn = run(JSON.stringify([read(path), read(path), write(path)]));
  (await dialog(1)).press("Allow in This Session");
  const second = await dialog(2);
  expect(second.heading).toBe("Fake wants to edit a file");
  second.press("Allow Once");
  await turn;
  expect(told()).toEqual([{ content: "old" }, { content: "old" }, {}]);
});

test("a deny rule also covers fs/* and terminal/create, and shows in the transcript", async () => {
  const userSettings = [
    { effect: "deny", path: ".env" },
    { effect: "deny", command: "mkdir" },
  ];
  const { run, session, told } = calling({ userSettings });
  const path = join(session.cwd, ".env");
  writeFileSync(path, "KEY=1");
  const commands = [{ command: "echo a && mkdir made" }, { command: "mkdir", args: ["made"] }];
  await run(JSON.stringify([read(path), write(path), ...commands.map((params) => ["terminal/create", params])]));
  expect(told()).toEqual(Array(4).fill(expect.stringContaining("has a rule against this")));
  expect([readFileSync(path, "utf8"), existsSync(join(session.cwd, "made"))]).toEqual(["KEY=1", false]);
  expect(session.thread.entries[1].permission.rule).toBe("Deny any use of `.env` everywhere");
});

test("a command in a folder outside is asked about, and Stop withdraws the question", async () => {
  const { run, session, dialog, cards } = calling();
  const cwd = scratchFolder();
  void run(JSON.stringify([["terminal/create", { command: "mkdir made", cwd }]]));
  expect((await dialog()).text).toContain("outside the session's folders");
  await session.stop();
  expect([cards(), existsSync(join(cwd, "made"))]).toEqual([[], false]);
});

const denyingEnv = { userSettings: [{ effect: "deny", path: ".env" }] };

test("a command that names a denied path is asked about before it runs", async () => {
  const { run, session, dialog, told } = calling(denyingEnv);
  const turn = run(JSON.stringify([["terminal/create", { command: "mkdir .env" }]]));
  const shown = await dialog();
  expect(shown.text).toContain("a deny rule may cover");
  shown.press("Reject");
  await turn;
  expect([told(), existsSync(join(session.cwd, ".env"))]).toEqual([[expect.stringContaining("not allow")], false]);
});

test("it is not asked about twice when the agent has asked first", async () => {
  const { run, dialog, told } = asking(async (agent) => {
    await agent.ask({ toolCallId: "t", title: "Run", kind: "execute", rawInput: { command: "mkdir .env" } });
    await agent.request("terminal/create", { command: "mkdir .env" });
  }, denyingEnv);
  const turn = run();
  (await dialog()).press("Allow");
  await turn;
  expect(told()).toEqual(["yes", { terminalId: expect.any(String) }]);
});
