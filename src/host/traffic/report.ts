import { isObject } from "../../core/json.ts";
import type { Masker } from "../../core/masker.ts";
import { parseMessage, type TrafficLog } from "./log.ts";

/** The log as JSON Lines, for a bug report: `about`, then each line with its message, or its text if it has none. */
export function trafficReport(log: TrafficLog, masker: Masker, about: Record<string, unknown>): string {
  const records = log.lines().map(({ at, channel, kind, ms, text }) => {
    const message = kind === "text" ? {} : parseMessage(text);
    return { at: new Date(at).toISOString(), channel, ms, ...("jsonrpc" in message ? { message } : { text }) };
  });

  // A model writes a key a few characters at a time, so no single line holds all of it.
  const chunks = records.flatMap((record) => ("message" in record ? streamedContent(record.message) : []));
  const pieces = masker.pieces(chunks.map(({ text }) => String(text)));
  for (const [index, chunk] of chunks.entries()) chunk.text = pieces[index];

  const header = masker.json({ format: 1, ...about, dropped: log.dropped });
  return [header, ...records].map((record) => `${JSON.stringify(record)}\n`).join("");
}

function streamedContent({ params }: Record<string, unknown>): Record<string, unknown>[] {
  const content = isObject(params) && isObject(params.update) && params.update.content;
  return isObject(content) && typeof content.text === "string" ? [content] : [];
}
