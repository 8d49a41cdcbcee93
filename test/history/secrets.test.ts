import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fileAttachment } from "../../src/host/composer/attachments.ts";
import { deleteSession } from "../../src/host/history/actions.ts";
import { sessionFiles } from "../../src/host/history/session-files.ts";
import { machine } from "../support/host.ts";
import { outline, text } from "../support/sessions.ts";
import { agentWith } from "./agents.ts";

const KEY = "sk-live-0123456789";
const RULE = { effect: "deny", path: `${KEY}/**` };

/** A session with an MCP server's value in its draft, in an attached path and in a rule, after a reload. */
async function stored(value) {
  const mcpServers = { shop: { command: process.execPath, env: { API_TOKEN: value } } };
  const place = machine({ agent: agentWith([]) }, { mcpServers });
  const { add, rules, close } = place.window();
  const session = add();
  await session.prompt(text("one"));
  const { composer } = session.features;
  composer.setText(session.view.get("draft").id, `Use ${value}, not [secret]`);
  await composer.attach(() => fileAttachment(join(place.cwd, value, "a.txt")));
  await rules.add([RULE], "session", session);
  await close();
  return { ...place, id: session.id };
}

test("a draft, an attached path and a rule come back as typed, and no stored file holds the secret", async () => {
  const { root, cwd, id, window, secretStorage } = await stored(KEY);
  const files = readdirSync(root, { recursive: true }).map((name) => join(root, name));
  expect(files.filter((path) => statSync(path).isFile() && readFileSync(path, "utf8").includes(KEY))).toEqual([]);

  const { history, rules } = window();
  const session = await history.restore(id);
  expect(session.view.get("draft").text).toBe(`Use ${KEY}, not [secret]`);
  expect(session.view.get("chips")).toMatchObject([{ detail: join(cwd, KEY, "a.txt") }]);
  expect(rules.list(session)).toMatchObject([{ rule: RULE }]);

  await deleteSession(history, id);
  expect(secretStorage.values.size).toBe(0);
});

test("if secret storage has lost the key, they come back masked, and the chat says so", async () => {
  const { id, window, secretStorage } = await stored(KEY);
  secretStorage.values.clear();
  const session = await window().history.restore(id);
  expect(session.view.get("draft").text).toBe("Use [secret], not [secret]");
  expect(outline(session).at(-1)).toContain("has lost this session's key");
});

test("a saved value that is damaged is left out, and the rest opens", async () => {
  const { root, id, window } = await stored(KEY);
  writeFileSync(join(sessionFiles(root, id).saved, "draftAttachments.json"), '{"version":1,"value":[null]}');
  const session = await window().history.restore(id);
  expect([session.view.get("chips"), session.view.get("draft").text]).toEqual([[], `Use ${KEY}, not [secret]`]);
});

test("the fixture of a sealed value in format 1 opens", async () => {
  const { root, id, window, secretStorage } = await stored("another-secret");
  const fixture = join(import.meta.dirname, "../fixtures/sealed-v1");
  cpSync(join(fixture, "draftText.json"), join(sessionFiles(root, id).saved, "draftText.json"));
  await secretStorage.store(`seal.v1.${id}`, readFileSync(join(fixture, "key.txt"), "utf8").trim());
  expect((await window().history.restore(id)).view.get("draft").text).toBe(`Use ${KEY}`);
});
