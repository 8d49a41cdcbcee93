import { diffTexts, editsOf, previewText } from "../edits/reported.ts";
import { isObject } from "../json.ts";
import type { ToolContent, ToolEntry } from "../thread/entries.ts";
import {
  around,
  attachmentOf,
  attachmentText,
  firstWithMatch,
  glimpse,
  type Limit,
  shorten,
  startOf,
} from "./excerpts.ts";
import { isCommand, outcomeOf } from "./outcome.ts";
import { failureIn, outputEnd } from "./output.ts";
import type { Excerpt, ToolResult, ToolRow } from "./rows.ts";
import { holdsDocument } from "./shape.ts";
import { plainOutput } from "./terminal-text.ts";

const details: Limit = { lines: 60, characters: 8000 };
const mostResults = 6;
const mostLocations = 12;
const longestTitle = 300;

export interface CardView {
  open: boolean;
  steps: string;
  /** What Find has come to this card for. A long text is then cut around it. */
  sought?: RegExp | undefined;
}

/** A closed card has its command, its edits, its pictures, and a glimpse of a command's output or of a failure. */
export function toolRow(tool: ToolEntry, view: CardView): ToolRow {
  const { id, kind, status, permission, stoppable, locations } = tool;
  const edits = editsOf(tool);
  const { open, steps, sought } = view;
  const blocks = resultBlocks(tool, open);
  const results = firstWithMatch(blocks, mostResults, sought, resultText).flatMap(
    (block) => resultOf(tool, block, blocks.indexOf(block), view) ?? [],
  );
  const input = open && !holdsDocument(tool) ? inputText(tool, sought ? Infinity : details.characters) : "";
  const { title, command, titleIs } = namesOf(tool);
  const others = locations.filter(({ path }) => !edits?.some((edit) => edit.path === path) && path !== tool.cwd);
  return {
    type: "tool",
    id,
    kind,
    status,
    outcome: outcomeOf(tool),
    permission,
    stoppable,
    open,
    steps,
    title: shorten(title, longestTitle),
    titleIs,
    locations: others.slice(0, open ? mostLocations : 1),
    command: command && (open || isCommand(tool)) ? startOf(command, open ? details : glimpse) : undefined,
    input: input ? (around(input, sought, details) ?? startOf(input, details)) : undefined,
    results: open && sought ? [...beyondPreview(tool, input, sought), ...results] : results,
    cut: (open && others.length > mostLocations) || blocks.length > mostResults,
    edits,
  };
}

/** A card has only a few lines of a diff. A match in the rest is shown below them, unless the input shows it. */
function beyondPreview(tool: ToolEntry, input: string, sought: RegExp): ToolResult[] {
  if ([previewText(tool), input].some((shown) => shown.search(sought) >= 0)) return [];
  const text = diffTexts(tool).find((side) => side.search(sought) >= 0);
  const excerpt = text && around(text, sought, glimpse);
  return excerpt ? [{ type: "plain", ...excerpt }] : [];
}

/** Agents put the file or the command in the title, beside it or both. A card has it once. */
function namesOf(tool: ToolEntry): Pick<ToolRow, "title" | "titleIs"> & { command?: string | undefined } {
  const { title, kind, locations } = tool;
  const edits = editsOf(tool) ?? [];
  if (holdsDocument(tool)) return { title: "Plan" };
  const command = tool.command?.trim();
  if (command && isCommand(tool)) {
    const said = title.replace(/^`|`$|(?:…|\.\.\.)$/g, "");
    if (!title.includes(command) && !command.includes(said)) return { title, command };
    return command.length > longestTitle || command.includes("\n")
      ? { title: "", command }
      : { title: command, titleIs: "command" };
  }
  const [file, another] = edits.length > 0 ? edits : locations;
  const name = file?.path.split(/[/\\]/).at(-1);
  if (!file || another || !name) return { title, command };
  if (title.includes(name)) return { title, command, titleIs: "file" };
  if (kind !== "edit" || edits.length === 0) return { title, command };
  return { title: `${edits[0]?.note === "deleted" ? "Delete" : "Edit"} ${file.path}`, command, titleIs: "file" };
}

/** What the card does not name already. With `longestValue`, a file's whole text costs no more than a short one. */
export function inputText({ input, command, locations }: ToolEntry, longestValue = Infinity): string {
  const isNamed = (value: unknown): boolean => value === command || locations.some(({ path }) => path === value);
  const rest = isObject(input) ? Object.fromEntries(Object.entries(input).filter(([, item]) => !isNamed(item))) : input;
  const text = asText(rest, longestValue);
  return text === "{}" || text === command ? "" : text;
}

export function asText(value: unknown, longestValue = Infinity): string {
  if (value === undefined || value === null) return "";
  if (typeof value === "string") return value;
  return JSON.stringify(value, (_, item) => (typeof item === "string" ? shorten(item, longestValue) : item), 2);
}

function showsGlimpse(tool: ToolEntry): boolean {
  const outcome = outcomeOf(tool);
  return outcome === "failed" || (isCommand(tool) && outcome !== "rejected");
}

/** The raw output mostly repeats the content, so it stands in only where there is none. */
export function resultBlocks(tool: ToolEntry, open: boolean): ToolContent[] {
  if (holdsDocument(tool)) return [];
  if (tool.content.length > 0) return tool.content.some(({ type }) => type !== "diff") ? tool.content : [];
  const output = open || tool.status === "failed" ? asText(tool.output, details.characters) : "";
  return output ? [{ type: "text", text: output }] : [];
}

export function resultText(block: ToolContent): string {
  if (block.type === "terminal") return plainOutput(block.output ?? "");
  return block.type === "text" ? plainOutput(unfenced(block.text)) : attachmentText(block);
}

function resultOf(tool: ToolEntry, block: ToolContent, index: number, view: CardView): ToolResult | undefined {
  const { open, sought } = view;
  const limit = open ? details : glimpse;
  const found = (text: string): Excerpt | undefined => sought && around(plainOutput(text), sought, limit);
  const printed = (text: string): Excerpt =>
    found(text) ?? (outcomeOf(tool) === "failed" ? knownFailure(block, text, limit) : outputEnd(text, limit));
  switch (block.type) {
    case "diff":
      return undefined;
    case "terminal": {
      if (!open && !showsGlimpse(tool) && tool.kind !== "other") return undefined;
      // One agent begins the output with the exit code, which the card has as a note.
      const output = block.exit?.code ? block.output?.replace(/^Exit code \d+\n?/, "") : block.output;
      return { type: "terminal", exit: block.exit, ...printed(output ?? "") };
    }
    case "text": {
      if ((!open && !showsGlimpse(tool)) || !/\S/.test(block.text)) return undefined;
      const type = tool.kind === "think" || tool.kind === "fetch" ? "markdown" : "plain";
      const text = type === "plain" ? unfenced(block.text) : block.text;
      return { type, ...(isCommand(tool) ? printed(text) : (found(text) ?? startOf(text, limit))) };
    }
    default:
      return open || block.type === "image"
        ? { type: "attachment", block: index, content: attachmentOf(block, sought) }
        : undefined;
  }
}

const failures = new WeakMap<ToolContent, { text: string; limit: Limit; excerpt: Excerpt }>();

/** A row in view is made again for each patch, and the search for a failure's reason reads far more than it shows. */
function knownFailure(block: ToolContent, text: string, limit: Limit): Excerpt {
  const known = failures.get(block);
  if (known?.limit === limit && known.text === text) return known.excerpt;
  const excerpt = failureIn(text, limit);
  failures.set(block, { text, limit, excerpt });
  return excerpt;
}

/** Some agents wrap every result in a code fence. */
export function unfenced(text: string): string {
  const [opening, marker] = /^(`{3,})[\w+-]*\r?\n/.exec(text.slice(0, 100)) ?? [];
  const trimmed = text.trimEnd();
  return opening && marker && trimmed.endsWith(marker) ? trimmed.slice(opening.length, -marker.length).trimEnd() : text;
}
