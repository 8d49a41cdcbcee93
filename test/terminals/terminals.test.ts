import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { NotFoundError } from "../../src/core/errors.ts";
import { OutputTail } from "../../src/host/terminals/output-tail.ts";
import { MAX_KEPT, MAX_RUNNING, Terminals } from "../../src/host/terminals/terminals.ts";
import { isRunning } from "../support/processes.ts";

async function setUp(options = {}) {
  const cwd = await realpath(await mkdtemp(join(tmpdir(), "acp host-")));
  const events = [];
  const terminals = new Terminals({ cwd, record: (event) => events.push(event), ...options });
  onTestFinished(async () => {
    await terminals.dispose();
    await rm(cwd, { recursive: true, force: true, maxRetries: 10 });
  });
  const create = (request) => terminals.create({ args: [], env: {}, ...request });
  const run = async (request) => {
    const id = await create(request);
    await terminals.waitForExit(id);
    return terminals.output(id);
  };
  return { cwd, events, terminals, create, run };
}

const node = (source, ...args) => ({ command: process.execPath, args: ["-e", source, ...args] });

test("a command without arguments runs in a shell", async () => {
  const { run } = await setUp();
  const { output, exit } = await run({ command: "echo a && echo b && exit 3" });
  expect(output.trim().split(/\s+/)).toEqual(["a", "b"]);
  expect(exit).toEqual({ code: 3 });
});

test("arguments stay literal", async () => {
  const { run } = await setUp();
  expect((await run(node("process.stdout.write(process.argv[1])", "a b;$X"))).output).toBe("a b;$X");
});

test("a program's path may hold spaces", async () => {
  const { run, cwd } = await setUp();
  const [name, script] =
    process.platform === "win32" ? ["my tool.cmd", "@echo ran"] : ["my tool", "#!/bin/sh\necho ran"];
  await writeFile(join(cwd, name), script, { mode: 0o755 });
  expect((await run({ command: join(cwd, name) })).output.trim()).toBe("ran");
});

test("a command gets its folder and variables, and an input that has ended", async () => {
  const { run, cwd } = await setUp();
  await mkdir(join(cwd, "sub"));
  const print = node("fs.readFileSync(0); console.error(process.cwd(), process.env.NAME)");
  expect((await run({ ...print, env: { NAME: "x" } })).output).toBe(`${cwd} x\n`);
  expect((await run({ ...print, env: { NAME: "y" }, cwd: "sub" })).output).toBe(`${join(cwd, "sub")} y\n`);
});

test("output is reported while the command runs, and can be read after a kill but not after a release", async () => {
  const { create, terminals, events } = await setUp();
  const id = await create(node("console.log('working'); setTimeout(() => {}, 120000)"));
  await expect.poll(() => events).toEqual([{ type: "terminal", id, append: "working\n" }]);
  await terminals.kill(id);
  const exit = await terminals.waitForExit(id);
  expect(terminals.output(id)).toEqual({ output: "working\n", truncated: false, exit });
  expect(events.at(-1).exit).toEqual(exit);
  await terminals.release(id);
  expect(() => terminals.output(id)).toThrow(NotFoundError);
  await expect(terminals.waitForExit(id)).rejects.toThrow(NotFoundError);
});

test("a flood from a tree that ignores SIGTERM stays bounded, and kill ends the tree", async () => {
  const { create, terminals, events, cwd } = await setUp();
  const flood = `
    process.on("SIGTERM", () => {});
    const tree = child_process.spawn(process.execPath, [process.argv[1]]);
    tree.stdout.once("data", (pids) => {
      for (let i = 0; i < 500; i++) process.stdout.write("é".repeat(49999) + "\\n");
      process.stdout.write(pids);
    });`;
  const id = await create({
    ...node(flood, join(import.meta.dirname, "../process/stubborn.cjs")),
    cwd,
    outputByteLimit: 1000,
  });
  await expect.poll(() => events.at(-1)?.output?.slice(-50)).toMatch(/\]\n$/);
  const { output, truncated } = terminals.output(id);
  expect(truncated).toBe(true);
  expect(Buffer.byteLength(output)).toBeLessThanOrEqual(1000);
  expect(output).toMatch(/^é+\n\[/);
  await terminals.kill(id);
  expect(JSON.parse(output.split("\n")[1]).filter(isRunning)).toEqual([]);
  expect(events.at(-1).output).toMatch(/^\[24,9\d\d,\d+ earlier characters are not shown\]/);
  expect(JSON.stringify(events).length).toBeLessThan(2_000_000);
});

test("a refused command never runs", async () => {
  const { create, cwd } = await setUp({ authorize: (request) => Promise.reject(new Error(`Not in ${request.cwd}`)) });
  await expect(create({ command: "echo > ran" })).rejects.toThrow(`Not in ${cwd}`);
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test("the end of a session ends its commands and refuses more", async () => {
  const { create, terminals } = await setUp();
  const exit = terminals.waitForExit(await create(node("setTimeout(() => {}, 120000)")));
  await terminals.dispose();
  expect((await exit).code).not.toBe(0);
  await expect(create({ command: "echo" })).rejects.toThrow("The session has ended");
});

test("running commands are limited, and a failed start takes no place", async () => {
  const { create } = await setUp();
  await expect(create({ command: "no-such-program", args: ["x"] })).rejects.toThrow("was not found");
  const wait = { command: process.platform === "win32" ? "ping -n 120 127.0.0.1" : "sleep 120" };
  await Promise.all(Array.from({ length: MAX_RUNNING }, () => create(wait)));
  await expect(create(wait)).rejects.toThrow("32 commands are running already");
});

test("an agent that never releases loses its oldest finished terminal", async () => {
  const { create, run, terminals } = await setUp();
  const first = await create({ command: "echo" });
  await terminals.waitForExit(first);
  for (let count = 1; count < MAX_KEPT; count++) await run({ command: "echo" });
  expect(terminals.output(first).exit).toEqual({ code: 0 });
  await run({ command: "echo" });
  expect(() => terminals.output(first)).toThrow(NotFoundError);
});

test("the output kept is the longest end that fits the limit in whole characters", () => {
  const property = fc.property(fc.array(fc.string({ unit: "binary" })), fc.nat(40), (chunks, limit) => {
    const tail = new OutputTail(limit);
    for (const chunk of chunks) tail.append(chunk);
    const characters = [...chunks.join("")];
    while (Buffer.byteLength(characters.join("")) > limit) characters.shift();
    expect(tail.text()).toBe(characters.join(""));
    expect(tail.truncated).toBe(tail.text() !== chunks.join(""));
  });
  fc.assert(property, { seed: 1 });
});
