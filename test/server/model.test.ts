import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect, folder, ofKind, SERVER, said, select, text, toolCalls } from "./client.ts";

const mock = new LLMock({ host: "127.0.0.1", port: 0, chunkSize: 4, logLevel: "silent" });
let script = [];
let requests = [];
mock.on({ predicate: () => true }, (request) => {
  requests.push(request);
  return script.shift();
});
beforeAll(() => mock.start());
afterAll(() => mock.stop());

function modelWill(...responses) {
  script = responses;
  requests = [];
}
const calling = (name, input, more) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }], ...more });
const counts = (input, output) => ({
  usage: {
    ...{ prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
    ...{ input_tokens: input, output_tokens: output },
    ...{ promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output },
  },
});
const sums = { name: "sums", command: process.execPath, args: [join(import.meta.dirname, "mcp-server.mjs")], env: [] };

describe.each([
  ["anthropic/claude-sonnet-4-5", () => ({ ANTHROPIC_BASE_URL: mock.url, ANTHROPIC_API_KEY: "dummy" })],
  ["gemini/gemini-2.5-pro", () => ({ GOOGLE_GEMINI_BASE_URL: mock.url, GEMINI_API_KEY: "dummy" })],
  ["openai/org/local-model", () => ({ OPENAI_BASE_URL: `${mock.url}/v1` })],
])("%s", (model, env) => {
  let client = {};
  beforeAll(async () => {
    client = await connect([SERVER, "--model", model, "--context-size", "1000"], { env: env() });
  });

  test.each([
    ["length", "max_tokens"],
    ["content_filter", "refusal"],
  ])("a model that stops for %s ends the turn with %s", async (finishReason, stopReason) => {
    // The mock passes Anthropic's own word on as it is.
    const isNative = model.startsWith("anthropic") && stopReason === "refusal";
    modelWill({ content: "So far", finishReason: isNative ? "refusal" : finishReason });
    expect(await (await client.newSession()).prompt("Go")).toMatchObject({ stopReason });
  });

  test("streams, uses tools and MCP tools, reports real usage and remembers", async () => {
    const session = await client.newSession(folder({ "a.txt": "old" }), { mcpServers: [sums] });
    modelWill(
      calling("edit", { path: "a.txt", oldText: "old", newText: "new" }, counts(100, 10)),
      calling("sums__add", { a: 20, b: 22 }, counts(200, 10)),
      { reasoning: "All is done.", content: "It is new now.", ...counts(300, 5) },
    );
    const resource = { uri: "file:///notes.md", text: "Be brief" };
    const { updates, usage } = await session.prompt([text("Renew it"), { type: "resource", resource }]);
    expect(readFileSync(join(session.cwd, "a.txt"), "utf8")).toBe("new");
    expect(toolCalls(updates)).toMatchObject([{ kind: "edit", status: "completed" }, { text: "42" }]);
    expect([said(updates, "agent_thought_chunk"), said(updates)]).toEqual(["All is done.", "It is new now."]);
    expect(ofKind(updates, "agent_message_chunk").length).toBeGreaterThan(1);
    expect(usage).toEqual({ inputTokens: 600, outputTokens: 25, totalTokens: 625 });
    expect(ofKind(updates, "usage_update").at(-1)).toEqual({ sessionUpdate: "usage_update", used: 305, size: 1000 });
    expect(requests[0].model).toBe(model.slice(model.indexOf("/") + 1));
    expect(JSON.stringify(requests[2].messages)).toMatch(/Renew it.*Be brief.*Edited a.txt.*42/);

    await session.ask("resume", session.again);
    await session.ask("set_mode", { modeId: "ask" });
    modelWill({ content: "Yes." });
    await session.prompt("Sure?");
    expect(JSON.stringify(requests[0].messages)).toMatch(/Renew it.*Edited a.txt.*42.*It is new now.*Sure\?/);
    expect(requests[0].tools.map((tool) => tool.function.name)).toEqual(["list", "read", "search"]);
  });

  test("tells the model of a rejection, a wrong argument and an unknown tool", async () => {
    const session = await client.newSession();
    client.onPermission = () => select("reject_once");
    modelWill(calling("run", { command: "echo hi" }), calling("read", { path: 1 }), calling("fly", {}), {
      content: "Oh.",
    });
    expect(said((await session.prompt("Go")).updates)).toBe("Oh.");
    const results = requests[3].messages.filter(({ role }) => role === "tool").map(({ content }) => content);
    expect(results).toEqual(
      ["Permission was not", "Wrong arguments", "no tool named"].map((start) => expect.stringContaining(start)),
    );
  });

  test("gives the provider's reason for an error, can be cancelled, and goes on", async () => {
    const session = await client.newSession();
    modelWill({ error: { message: "That key is revoked", type: "authentication_error" }, status: 401 });
    await expect(session.prompt("Go")).rejects.toThrow("The model failed (HTTP 401): That key is revoked");

    const held = {};
    modelWill(new Promise((resolve) => Object.assign(held, { resolve })));
    const turn = session.prompt("Again");
    await expect.poll(() => requests.length).toBe(1);
    session.cancel();
    expect((await turn).stopReason).toBe("cancelled");
    held.resolve({ content: "Too late." });

    modelWill({ content: "Here." });
    expect(said((await session.prompt("Still there?")).updates)).toBe("Here.");
    expect(client.stderr).toBe("");
  });
});

describe("without --context-size", () => {
  let client = {};
  beforeAll(async () => {
    client = await connect([SERVER, "--model", "openai/m"], { env: { OPENAI_BASE_URL: `${mock.url}/v1` } });
  });

  test("tokens are reported and no context size is", async () => {
    modelWill({ content: "A dot.", ...counts(7, 2) });
    const image = { type: "image", mimeType: "image/png", data: "AQI=" };
    const { updates, usage } = await (await client.newSession()).prompt([text("See"), image]);
    expect([usage.totalTokens, ofKind(updates, "usage_update")]).toEqual([9, []]);
    expect(JSON.stringify(requests[0].messages)).toContain("data:image/png;base64,AQI=");
  });

  test("a model that never stops calling tools ends the turn with max_turn_requests", async () => {
    modelWill(...Array.from({ length: 101 }, () => calling("none", {})));
    const { stopReason } = await (await client.newSession()).prompt("Go");
    expect([stopReason, requests.length]).toEqual(["max_turn_requests", 100]);
  });

  test("an image that the model refused is not sent again", async () => {
    const session = await client.newSession();
    modelWill({ error: { message: "No images here" }, status: 400 }, { content: "Fine." });
    await expect(session.prompt([{ type: "image", mimeType: "image/png", data: "AQI=" }])).rejects.toThrow("No images");
    await session.prompt("Words, then");
    expect(requests.map(({ messages }) => JSON.stringify(messages).includes("AQI="))).toEqual([true, false]);
  });
});

test("a missing key is named", async () => {
  const client = await connect([SERVER, "--model", "gemini/x"], { env: { GOOGLE_GEMINI_BASE_URL: mock.url } });
  await expect((await client.newSession()).prompt("Hi")).rejects.toThrow("Set GEMINI_API_KEY");
});
