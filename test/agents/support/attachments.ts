import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import {
  excerptAttachment,
  fileAttachment,
  pastedAttachment,
  textAttachment,
} from "../../../src/host/composer/attachments.ts";

let count = 0;
const unique = (word) => `${word}${++count}x`;

/** A black picture that no other is like. Agents decode images, so it must be a real one. */
function png() {
  const width = 8 + ++count;
  const number = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return [number(data.length), body, number(crc32(body))];
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    ...chunk("IHDR", Buffer.concat([number(width), number(8), Buffer.from([8, 2, 0, 0, 0])])),
    ...chunk("IDAT", deflateSync(Buffer.alloc((width * 3 + 1) * 8))),
    ...chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** Each makes a new attachment in `folder`, and gives the `content` that shows in a model's request if it is embedded. */
export function attachmentKinds(folder) {
  const onDisk = (ending, _type, bytes) => {
    const path = join(folder, `${unique("name")}.${ending}`);
    writeFileSync(path, bytes);
    return fileAttachment(path);
  };
  const pasted = (ending, mimeType, bytes) =>
    pastedAttachment({ name: `${unique("name")}.${ending}`, mimeType, data: Buffer.from(bytes).toString("base64") });
  const ofText = (attach) => () => {
    const content = unique("words");
    return { attachment: attach(content), content };
  };
  const ofBytes = (attach, ending, type, make) => () => {
    const bytes = make();
    return { attachment: attach(ending, type, bytes), content: bytes.toString("base64") };
  };
  const latin1 = (start) => () => Buffer.from(`${start} ${unique("bytes")}`, "latin1");
  const bothWays = (name, ...how) => ({ [name]: ofBytes(onDisk, ...how), [`pasted ${name}`]: ofBytes(pasted, ...how) });
  return {
    file: ofText((words) => onDisk("txt", "", words)),
    "pasted file": ofText((words) => pasted("txt", "text/plain", words)),
    "large file": ofText((words) => onDisk("txt", "", `${words}\n${"a line\n".repeat(160_000)}`)),
    selection: ofText((words) => excerptAttachment(onDisk("txt", "", "other\n").source.path, 1, 1, words)),
    terminal: ofText((words) => textAttachment("Terminal", "terminal", words)),
    folder: ofText((name) => {
      mkdirSync(join(folder, name));
      return fileAttachment(join(folder, name), true);
    }),
    ...bothWays("image", "png", "image/png", png),
    ...bothWays("PDF", "pdf", "application/pdf", latin1("%PDF-1.4\n")),
    ...bothWays("audio", "wav", "audio/wav", latin1("RIFF\0\0\0\0WAVEfmt")),
    ...bothWays("Latin-1", "txt", "text/plain", latin1("caf\xe9")),
    ...bothWays("archive", "zip", "application/zip", latin1("PK\0\xe9")),
  };
}
