import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { cautionOf } from "../../src/core/composer/attachment.ts";
import {
  blockAttachment,
  excerptAttachment,
  fileAttachment,
  pastedAttachment,
  pathAttachment,
  textAttachment,
} from "../../src/host/composer/attachments.ts";
import { toBlocks } from "../../src/host/composer/blocks.ts";
import { scratchFolder } from "../support/sessions.ts";

const ALL = { image: true, audio: true, embeddedContext: true };
const NONE = { image: false, audio: false, embeddedContext: false };
const MIB = 1024 * 1024;
const BINARY = Buffer.from([0, 255, 1]);

const blockOf = async (attachment, accepts, unsaved = () => undefined) =>
  (await toBlocks({ text: "", attachments: [attachment] }, accepts, unsaved))[0];
const pasted = (name, mimeType, bytes) =>
  pastedAttachment({ name, mimeType, data: Buffer.from(bytes).toString("base64") });

function onDisk(name, bytes) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, bytes);
  return { path, uri: pathToFileURL(path).href, attachment: fileAttachment(path) };
}

test.each([
  ["a #1 é.ts", "let é;\r\n\t", { type: "resource", text: "let é;\r\n\t" }],
  ["empty.txt", "", { type: "resource", text: "" }],
  ["a.svg", "<svg/>", { type: "resource", text: "<svg/>" }],
  ["a.bin", BINARY, { type: "link" }],
  ["latin-1.txt", Buffer.from("caf\xe9", "latin1"), { type: "link" }],
  ["a.pdf", "%PDF", { type: "resource", mimeType: "application/pdf", data: "JVBERg==" }],
  ["a.PNG", BINARY, { type: "image", mimeType: "image/png", data: "AP8B" }],
  ["a.mp3", BINARY, { type: "audio", mimeType: "audio/mpeg", data: "AP8B" }],
])("the file %s goes as the richest block, and otherwise as a link", async (name, bytes, block) => {
  const { attachment, uri } = onDisk(name, bytes);
  expect(await blockOf(attachment, ALL)).toMatchObject(block);
  expect(await blockOf(attachment, NONE)).toMatchObject({ type: "link", uri, name });
});

test.each([
  ["big.txt", MIB + 1],
  ["big.png", 4 * MIB],
  ["big.wav", 10 * MIB + 1],
])("%s is too large to embed, and goes as a link", async (name, size) => {
  expect(await blockOf(onDisk(name, Buffer.alloc(size, "a")).attachment, ALL)).toMatchObject({ type: "link" });
});

test("a folder goes as a link, and a file with unsaved edits as the editor's text", async () => {
  expect(await blockOf(await pathAttachment(scratchFolder()), ALL)).toMatchObject({ type: "link" });
  expect(await blockOf(onDisk("a.txt", "disk").attachment, ALL, () => "buffer")).toMatchObject({ text: "buffer" });
});

test("a selection names its lines", async () => {
  const { path, uri } = onDisk("a.ts", "");
  const selection = excerptAttachment(path, 2, 3, "b\nc");
  const block = await blockOf(selection, ALL);
  expect(block).toEqual({ type: "resource", uri: `${uri}#L2-L3`, text: "b\nc" });
  expect(await blockOf(selection, NONE)).toEqual({ type: "link", uri: `${uri}#L2-L3`, name: "a.ts:2-3" });
  expect(blockAttachment(block)).toEqual(selection);
});

test("text with no file behind it is quoted for an agent that embeds nothing", async () => {
  const quoted = { type: "text", text: "\n\nnotes:\n````\n```js\n````\n" };
  expect(await blockOf(textAttachment("notes", "file", "```js"), NONE)).toEqual(quoted);
  expect(await blockOf(pasted("notes", "", "```js"), NONE)).toEqual(quoted);
});

test.each([
  ["a.png", "image/png", "a.png: This agent does not take images."],
  ["a.wav", "audio/wav", "a.wav: This agent does not take audio."],
  ["a.zip", "application/zip", "a.zip: This agent does not take files of this type."],
])("a pasted %s is refused, with the reason, if the agent cannot take it", async (name, type, reason) => {
  expect(await blockOf(pasted(name, type, BINARY), ALL)).toMatchObject({ mimeType: type, data: "AP8B" });
  await expect(blockOf(pasted(name, type, BINARY), NONE)).rejects.toThrow(reason);
});

test("a binary type that the agent would skip goes as a link, or is refused", async () => {
  const accepts = { ...ALL, binaryTypes: ["application/pdf"] };
  expect(await blockOf(onDisk("a.pdf", BINARY).attachment, accepts)).toMatchObject({ type: "resource" });
  expect(await blockOf(onDisk("a.zip", BINARY).attachment, accepts)).toMatchObject({ type: "link" });
  await expect(blockOf(pasted("a.zip", "application/zip", BINARY), accepts)).rejects.toThrow("files of this type");
});

test("what is too large is refused with its size and the limit", async () => {
  expect(() => pasted("log.txt", "text/plain", "a".repeat(2 * MIB))).toThrow(
    "log.txt is 2 MiB, over the limit of 1 MiB.",
  );
  expect(() => textAttachment("Terminal", "terminal", "é".repeat(MIB))).toThrow("Terminal is 2 MiB");
  const attachments = ["a.wav", "b.wav"].map((name) => pasted(name, "audio/wav", Buffer.alloc(10 * MIB)));
  await expect(toBlocks({ text: "", attachments }, ALL, () => undefined)).rejects.toThrow("With b.wav, the prompt is");
});

test("where the model decides whether media arrive, their chips say so", () => {
  const attachments = [
    onDisk("a.PNG", BINARY).attachment,
    pasted("b.pdf", "application/pdf", BINARY),
    onDisk("c.txt", "c").attachment,
  ];
  const cautions = (accepts) => attachments.map((attachment) => cautionOf(attachment, accepts));
  expect(cautions({ ...ALL, mediaDependsOnModel: true })).toEqual([
    "This agent passes a.PNG on only if the chosen model takes images.",
    "This agent passes b.pdf on only if the chosen model takes PDFs.",
    undefined,
  ]);
  expect(cautions(ALL)).toEqual([undefined, undefined, undefined]);
});
