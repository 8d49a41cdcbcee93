import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { wireSchema } from "../support/wire-schema.ts";
import { connect, puppet, SERVER, said, text } from "./client.ts";

test("the advertised capabilities are exactly the methods that answer", async () => {
  const client = await connect([SERVER]);
  expect(client.initialized).toMatchObject({ protocolVersion: 1, authMethods: [] });
  expect(client.initialized.agentCapabilities).toEqual({
    loadSession: true,
    promptCapabilities: { image: true, audio: true, embeddedContext: true },
    mcpCapabilities: { http: false, sse: false },
    sessionCapabilities: {
      list: {},
      resume: {},
      fork: {},
      close: {},
      delete: {},
      title: {},
      additionalDirectories: {},
    },
  });
  const answered = [];
  for (const [name, { "x-method": method, "x-side": side }] of Object.entries(wireSchema(1).definitions)) {
    if (side !== "agent" || !name.endsWith("Request")) continue;
    const { code } = await client.request(method, {}).catch((error) => error);
    if (code !== -32601) answered.push(method.replace("session/", ""));
  }
  expect(answered.sort().join(" ")).toBe(
    "close delete fork initialize list load new prompt resume set_config_option set_mode set_title",
  );
});

test("what an agent prints goes to stderr, and the end of stdin closes the server", async () => {
  const client = await puppet();
  expect(client.initialized.agentInfo).toMatchObject({ name: "puppet", title: "A puppet" });
  const session = await client.newSession();
  expect(said((await session.play({ log: "noise" }, text("signal"))).updates)).toBe("signal");
  await client.stop();
  expect([client.violations, client.stderr, client.child.exitCode]).toEqual([[], "noise\nraw noiseclosed\n", 0]);
});

test("shutdown cancels a turn that ignores it, and the prompt gets its answer", async () => {
  const client = await puppet();
  const session = await client.newSession();
  expect((await session.play({ shutdown: 30_000 }, { hang: true })).stopReason).toBe("cancelled");
  await client.exited;
  expect(client.stderr).toContain("in time: true");
});

test("shutdown gives up at its time limit", async () => {
  const client = await puppet({ stuckStore: true });
  const session = await client.newSession();
  await expect(session.play({ shutdown: 20 })).rejects.toThrow("in time: false");
});

test("--max-sessions sets the limit", async () => {
  const client = await connect([SERVER, "--max-sessions", "1"]);
  await client.newSession();
  await expect(client.newSession()).rejects.toThrow("limit of 1 ");
});

test.each([
  [["--max-sessions", "0"], "whole number"],
  [["--model", "acme/x"], "anthropic, gemini, openai"],
  [["--stor", "x"], "--stor"],
])("%j is refused with the reason", (args, reason) => {
  const result = spawnSync(process.execPath, [SERVER, ...args], { encoding: "utf8" });
  expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(reason) });
});
