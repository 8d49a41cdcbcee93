import type { ToolContent } from "../thread/entries.ts";
import { resourceName } from "./links.ts";
import type { Attachment, Excerpt } from "./rows.ts";

export interface Limit {
  lines: number;
  characters: number;
}

export const glimpse: Limit = { lines: 6, characters: 1200 };

/** In base64 characters: a little over 10 MiB. */
const largestMedia = 16_000_000;

export function startOf(text: string, { lines, characters }: Limit): Excerpt {
  const kept = text.slice(0, characters).split("\n", lines).join("\n");
  return { text: kept, cut: kept.length + 1 < text.length };
}

export function endOf(text: string, { lines, characters }: Limit): Excerpt {
  const end = text.slice(-characters);
  const found = end.trimEnd().split("\n");
  const cut = end.length < text.length || found.length > lines;
  // The first line of a slice may begin inside a colour code.
  const whole = end.length < text.length && found.length > 1 ? found.slice(1) : found;
  return { text: whole.slice(-lines).join("\n"), cut };
}

/** The part of a text that holds the pattern's first match, if it has one. */
export function around(text: string, pattern: RegExp | undefined, limit: Limit): Excerpt | undefined {
  const at = pattern ? text.search(pattern) : -1;
  if (at < 0) return undefined;
  const before = text.slice(Math.max(0, at - limit.characters / 4), at).split("\n");
  const start = at - before.slice(-Math.ceil(limit.lines / 4)).join("\n").length;
  const excerpt = startOf(text.slice(start), limit);
  return { text: excerpt.text, cut: excerpt.cut || start > 0 };
}

/** The first items. If only a later one holds the pattern, it takes the last place. */
export function firstWithMatch<Item>(
  items: readonly Item[],
  most: number,
  pattern: RegExp | undefined,
  textOf: (item: Item) => string,
): Item[] {
  const at = pattern && items.length > most ? items.findIndex((item) => textOf(item).search(pattern) >= 0) : -1;
  return at < most ? items.slice(0, most) : [...items.slice(0, most - 1), items[at] as Item];
}

export function shorten(text: string, characters: number): string {
  return text.length > characters ? `${text.slice(0, characters)}…` : text;
}

const attachments = new WeakMap<Attachment, Attachment>();

/** Media is the same object each time, so that telling whether a row has changed does not read it from the disk. */
export function attachmentOf(content: Attachment, sought?: RegExp): Attachment {
  const known = attachments.get(content) ?? bounded(content);
  attachments.set(content, known);
  const match = around(attachedText(content), sought, glimpse)?.text;
  return match ? { ...known, match } : known;
}

export function attachedText(content: ToolContent | undefined): string {
  return (content?.type === "resource" && content.text) || "";
}

/** Its name and its text, as far as it has them. */
export function attachmentText(block: ToolContent): string {
  if (block.type === "link") return block.name;
  return block.type === "resource" ? `${resourceName(block.uri)}\n${attachedText(block)}` : "";
}

function bounded(content: Attachment): Attachment {
  switch (content.type) {
    case "resource": {
      const { uri, mimeType, text } = content;
      return { type: "resource", uri: shorten(uri, 2000), mimeType, text: text && shorten(text, 300) };
    }
    case "image":
    case "audio":
      if (content.data.length > largestMedia) return { type: "resource", uri: `Large ${content.type}` };
      return content;
    case "link": {
      const { uri, name, description } = content;
      return { type: "link", uri, name: shorten(name, 200), description: description && shorten(description, 300) };
    }
    case "unknown":
      return { type: "unknown", name: shorten(content.name, 100) };
  }
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
