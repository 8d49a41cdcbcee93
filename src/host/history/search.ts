import { textOf } from "../../core/content.ts";
import { escapeRegExp } from "../../core/escaping.ts";
import type { Summary } from "../../core/history/summary.ts";
import { appendedText, streamOf } from "../../core/history/text-streams.ts";
import type { ToolContent } from "../../core/thread/entries.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { isBase64 } from "./large-values.ts";
import { isEvent, readSteps } from "./replay.ts";
import { type SessionFiles, sessionFiles } from "./session-files.ts";

export const MAX_QUERY_LENGTH = 500;
const EXCERPT_MARGIN = 40;

export interface SearchHit {
  summary: Summary;
  excerpt: string;
}

/** Finds a phrase in the stored text of each session, in any case. It reads in small steps, so other work goes on. */
export async function* searchJournals(
  root: string,
  summaries: readonly Summary[],
  query: string,
  signal: AbortSignal,
): AsyncGenerator<SearchHit> {
  const phrase = query.trim().slice(0, MAX_QUERY_LENGTH);
  const pattern = new RegExp(escapeRegExp(phrase).replace(/\s+/g, "\\s+"), "i");
  for (const summary of summaries) {
    // A session that cannot be read says why when it is opened.
    const excerpt = await searchJournal(sessionFiles(root, summary.id), pattern, signal).catch(() => undefined);
    if (signal.aborted) return;
    if (excerpt !== undefined) yield { summary, excerpt };
  }
}

async function searchJournal(files: SessionFiles, pattern: RegExp, signal: AbortSignal): Promise<string | undefined> {
  // A phrase can be split over two lines of the journal, so the end of each streamed text is kept.
  const ends = new Map<string | undefined, string>();
  const overlap = pattern.source.length + EXCERPT_MARGIN;
  for await (const { lines } of readSteps(files, { wanted: ({ path }) => !isBase64(path), signal })) {
    for (const event of lines.filter(isEvent)) {
      if (event.type === "prompt" || event.type === "turnEnd") ends.clear();
      const appended = appendedText(event);
      const text = appended === undefined ? searchableText(event) : (ends.get(streamOf(event)) ?? "") + appended;
      const match = pattern.exec(text);
      if (match) return excerptOf(text, match);
      if (appended !== undefined) ends.set(streamOf(event), text.slice(-overlap));
    }
  }
  return undefined;
}

function excerptOf(text: string, match: RegExpExecArray): string {
  const start = Math.max(0, match.index - EXCERPT_MARGIN);
  const end = match.index + match[0].length + 2 * EXCERPT_MARGIN;
  return `${start > 0 ? "…" : ""}${text.slice(start, end).replace(/\s+/g, " ").trim()}${end < text.length ? "…" : ""}`;
}

function searchableText(event: ThreadEvent): string {
  switch (event.type) {
    case "prompt":
    case "message":
      return event.content.map(blockText).join("\n");
    case "chunk":
    case "toolContent":
      return blockText(event.content);
    case "tool":
      return [
        event.title,
        event.command,
        ...(event.locations ?? []).map(({ path }) => path),
        ...(event.content ?? []).map(blockText),
        typeof event.output === "string" ? event.output : "",
      ].join("\n");
    case "terminal":
      return (event.output ?? "") + (event.append ?? "");
    case "plan":
      return [event.markdown, ...(event.items ?? []).map(({ text }) => text)].join("\n");
    case "notice":
      return [event.title, event.detail].join("\n");
    case "compaction":
      return textOf(event.summary ?? []);
    case "subagent":
      return [event.title, event.description].join("\n");
    case "turnEnd":
      return event.error ?? "";
    default:
      return "";
  }
}

function blockText(block: ToolContent): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "diff":
      return [block.path, block.oldText, block.newText].join("\n");
    case "link":
      return block.name;
    case "resource":
      return [block.uri, block.text].join("\n");
    default:
      return "";
  }
}
