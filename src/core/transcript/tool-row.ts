import type { ToolContent, ToolEntry } from "../thread/entries.ts";
import { attachmentOf, endOf, type Limit, shorten, startOf } from "./excerpts.ts";
import type { ToolResult, ToolRow } from "./rows.ts";
import { holdsDocument } from "./shape.ts";

const glimpse: Limit = { lines: 6, characters: 1200 };
const details: Limit = { lines: 60, characters: 8000 };
const mostResults = 6;
const mostLocations = 12;

/** A closed card has its command, its edits, its pictures, and a glimpse of a command's output or of a failure. */
export function toolRow(tool: ToolEntry, open: boolean, steps: string): ToolRow {
  const { id, kind, status, permission, stoppable, command, locations } = tool;
  const blocks = resultBlocks(tool, open);
  const results = blocks.slice(0, mostResults).flatMap((block, index) => resultOf(tool, block, index, open) ?? []);
  const input = open && !holdsDocument(tool) ? inputText(tool, details.characters) : "";
  return {
    type: "tool",
    id,
    kind,
    status,
    permission,
    stoppable,
    open,
    steps,
    title: shorten(tool.title, 300),
    locations: locations.slice(0, open ? mostLocations : 1),
    command: command === undefined ? undefined : startOf(command, open ? details : glimpse),
    input: input ? startOf(input, details) : undefined,
    results,
    cut: (open && locations.length > mostLocations) || blocks.length > mostResults,
    edits: tool.edits,
  };
}

/** With `longestValue`, a file's whole text in the input costs no more than a short one. */
export function inputText({ input, command }: ToolEntry, longestValue = Infinity): string {
  const text = asText(input, longestValue);
  return text === "{}" || text === command ? "" : text;
}

export function asText(value: unknown, longestValue = Infinity): string {
  if (value === undefined || value === null) return "";
  if (typeof value === "string") return value;
  return JSON.stringify(value, (_, item) => (typeof item === "string" ? shorten(item, longestValue) : item), 2);
}

function showsGlimpse({ kind, status, command }: ToolEntry): boolean {
  return kind === "execute" || status === "failed" || (command !== undefined && kind !== "read" && kind !== "search");
}

/** The raw output mostly repeats the content, so it stands in only where there is none. */
function resultBlocks(tool: ToolEntry, open: boolean): ToolContent[] {
  if (holdsDocument(tool)) return [];
  if (tool.content.length > 0) return tool.content.some(({ type }) => type !== "diff") ? tool.content : [];
  const output = open || tool.status === "failed" ? asText(tool.output, details.characters) : "";
  return output ? [{ type: "text", text: output }] : [];
}

function resultOf(tool: ToolEntry, block: ToolContent, index: number, open: boolean): ToolResult | undefined {
  const limit = open ? details : glimpse;
  switch (block.type) {
    case "diff":
      return undefined;
    case "terminal": {
      if (!open && !showsGlimpse(tool) && tool.kind !== "other" && !block.exit?.code) return undefined;
      return { type: "terminal", exit: block.exit, ...endOf(block.output ?? "", limit) };
    }
    case "text": {
      if ((!open && !showsGlimpse(tool)) || !/\S/.test(block.text)) return undefined;
      if (tool.kind === "think" || tool.kind === "fetch") return { type: "markdown", ...startOf(block.text, limit) };
      return { type: "plain", ...(tool.kind === "execute" ? endOf : startOf)(unfenced(block.text), limit) };
    }
    default:
      return open || block.type === "image"
        ? { type: "attachment", block: index, content: attachmentOf(block) }
        : undefined;
  }
}

/** Some agents wrap every result in a code fence. */
export function unfenced(text: string): string {
  const [opening, marker] = /^(`{3,})[\w+-]*\r?\n/.exec(text.slice(0, 100)) ?? [];
  const trimmed = text.trimEnd();
  return opening && marker && trimmed.endsWith(marker) ? trimmed.slice(opening.length, -marker.length).trimEnd() : text;
}
