import fc from "fast-check";
import { expect, test } from "vitest";
import { toBlock, toPart } from "../../src/server/content.ts";
import { folder, ofKind, puppet, said, text } from "./client.ts";

const string = fc.string({ unit: "binary" });
const base64 = fc.uint8Array().map((bytes) => Buffer.from(bytes).toString("base64"));
const record = (required, optional = {}) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required), noNullPrototype: true });
const annotations = record(
  {},
  { audience: fc.subarray(["user", "assistant"]), priority: fc.constantFrom(0, 0.5, 1), lastModified: string },
);
const block = (type, required, optional) =>
  record({ type: fc.constant(type), ...required }, { annotations, ...optional });
const anyBlock = fc.oneof(
  block("text", { text: string }),
  block("image", { data: base64, mimeType: string }, { uri: string }),
  block("audio", { data: base64, mimeType: string }),
  block(
    "resource_link",
    { uri: string, name: string },
    { title: string, description: string, mimeType: string, size: fc.nat() },
  ),
  block("resource", { resource: record({ uri: string, text: string }, { mimeType: string }) }),
  block("resource", { resource: record({ uri: string, blob: base64 }, { mimeType: string }) }),
);

const image = (data) => ({ type: "image", mimeType: "image/png", data });
const audio = (data) => ({ type: "audio", mimeType: "audio/wav", data });
const blob = (blob) => ({ type: "resource", resource: { uri: "file:///a.bin", blob } });
const replayed = async (session) =>
  ofKind((await session.ask("load", session.again)).updates, "user_message_chunk").map(({ content }) => content);

const client = await puppet({ store: folder(), accepts: { images: true, audio: true, resources: true } });

test("any block maps to a part and back", () => {
  fc.assert(
    fc.property(anyBlock, (block) => void expect(toBlock(toPart(block))).toStrictEqual(block)),
    { seed: 3, numRuns: 500 },
  );
});

test("any block comes back from the store as it was sent", async () => {
  const session = await client.newSession();
  const blocks = [text("start\u2028\r\n"), ...fc.sample(anyBlock, { seed: 3, numRuns: 150 })];
  await session.prompt(blocks);
  expect(await replayed(session)).toEqual(blocks);
});

test("the agent gets bytes for binary blocks, and text for a text resource", async () => {
  const session = await client.newSession();
  const bytes = await session.prompt([text('[{"bytes":true}]'), image("AQI="), audio("Aw"), blob("/w==")]);
  expect(JSON.parse(said(bytes.updates))).toEqual([[1, 2], [3], [255]]);
  const resource = { uri: "file:///a.md", mimeType: "text/markdown", text: "# é" };
  const parts = await session.prompt([text('[{"tell":"prompt"}]'), { type: "resource", resource }]);
  expect(JSON.parse(said(parts.updates))[1]).toEqual({ type: "document", ...resource });
});

test("a block of 10 MiB is taken, and a bad or larger one rejects the whole prompt", async () => {
  const session = await client.newSession();
  const ofSize = (bytes) => Buffer.alloc(bytes).toString("base64");
  for (const bad of [image("not base64!"), audio("QQ==QQ=="), blob("A"), image("data:image/png;base64,AQI=")]) {
    await expect(session.prompt([text("hi"), bad])).rejects.toMatchObject({
      code: -32602,
      message: expect.stringMatching(/Block 2.*not valid base64/),
    });
  }
  await expect(session.prompt([text("hi"), blob(ofSize(10 * 2 ** 20 + 1))])).rejects.toThrow("limit is 10 MiB");
  expect(await replayed(session)).toEqual([]);
  expect((await session.prompt([image(ofSize(10 * 2 ** 20))])).stopReason).toBe("end_turn");
});

test("a type that is not advertised is rejected, and a link never is", async () => {
  const plain = await puppet();
  expect(Object.values(plain.initialized.agentCapabilities.promptCapabilities)).toEqual([false, false, false]);
  const session = await plain.newSession();
  for (const block of [image("AQI="), audio("AQI="), blob("AQI=")]) {
    await expect(session.prompt([text("hi"), block])).rejects.toThrow("does not advertise");
  }
  const link = { type: "resource_link", uri: "file:///a", name: "a" };
  await session.prompt([link]);
  expect(await replayed(session)).toEqual([link]);
});
