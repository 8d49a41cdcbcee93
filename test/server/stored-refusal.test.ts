import { expect, test } from "vitest";
import { copyStoredFixture } from "../support/stored-fixture.ts";
import { folder, puppet, said, text } from "./client.ts";

test("a stored refusal and a chosen title keep their meaning", async () => {
  const cwd = folder();
  const client = await puppet({ store: copyStoredFixture("server-v1-refusal", folder(), cwd) });
  const listed = async () => (await client.request("session/list", { cwd })).sessions[0];
  const { sessionId } = await listed();
  expect(said((await client.observe("session/load", { sessionId, cwd, mcpServers: [] })).updates)).toBe("No.");
  const prompt = [text(JSON.stringify([{ type: "title", title: "The agent's" }, { tell: "history" }]))];
  expect(said((await client.observe("session/prompt", { sessionId, prompt })).updates)).toBe("[]");
  expect((await listed()).title).toBe("Mine");
});
