import type { Entry } from "../thread/entries.ts";
import { resourceName } from "./links.ts";
import { entryMarkdown } from "./markdown.ts";
import { Pieces } from "./pieces.ts";
import { blocksOf } from "./shape.ts";

/** Something that the chat shows only in part, as a file for an editor. */
export type Whole = { name: string; text: string } | { name: string; base64: string };

/** An entry as Markdown, or one of its attachments as it came. */
export function wholeOf(entry: Entry, block?: number): Whole | undefined {
  if (block === undefined) {
    return { name: entry.type === "tool" ? "Tool call.txt" : "Message.md", text: entryMarkdown(entry) };
  }
  const content = ("content" in entry ? entry.content : blocksOf(entry))[block];
  if (content?.type === "image" || content?.type === "audio") {
    const extension = /\/(?:x-)?(\w+)/.exec(content.mimeType.replace("audio/mpeg", "audio/mp3"))?.[1] ?? "bin";
    return { name: `${content.type}.${extension}`, base64: content.data };
  }
  if (content?.type !== "resource") return undefined;
  const name = resourceName(content.uri.replace(/#.*/s, "")).replace(/[/\\]/g, " ") || "resource";
  return content.text === undefined ? { name, base64: content.data ?? "" } : { name, text: content.text };
}

/** All of a code block that runs over several rows, given the first of them. */
export function wholeCode(entry: Entry, block: number, piece: number): string | undefined {
  const content = blocksOf(entry)[block];
  if (content?.type !== "text") return undefined;
  const pieces = new Pieces();
  pieces.grow(`${content.text}\n`);
  return pieces.codeAfter(piece)?.replace(/\r?\n$/, "");
}
