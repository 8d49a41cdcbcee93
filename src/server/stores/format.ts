import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import type { HistoryEvent } from "../agent.ts";
import { toBlock, toPart, unknownType } from "../content.ts";
import type { SessionRecord } from "./store.ts";

const FORMAT = 1;

const storedRecord = z.object({
  cwd: z.string(),
  additionalDirectories: z.array(z.string()),
  updatedAt: z.string(),
  choices: z.record(z.string(), z.union([z.string(), z.boolean()])),
  title: z.string().exactOptional(),
  titleIsChosen: z.boolean().exactOptional(),
  costUsd: z.number().exactOptional(),
});

/** The folder's name is the id, so it is not repeated in the file. */
export const encodeRecord = ({ id: _id, ...record }: SessionRecord): string =>
  `${JSON.stringify({ format: FORMAT, ...record })}\n`;

export function decodeRecord(id: string, text: string): SessionRecord {
  const stored = JSON.parse(text);
  if (stored?.format > FORMAT) {
    throw new Error(`it has format ${stored.format}, and this server reads format ${FORMAT}. Update the server`);
  }
  const record = storedRecord.safeParse(stored);
  if (!record.success) throw new Error(z.prettifyError(record.error));
  return { id, ...record.data };
}

export const encodeEvent = (event: HistoryEvent): string =>
  `${JSON.stringify("parts" in event ? { ...event, parts: event.parts.map(toBlock) } : event)}\n`;

export function decodeEvent(line: unknown): HistoryEvent {
  const event = line as HistoryEvent<ContentBlock>;
  switch (event.type) {
    case "user":
    case "agent":
    case "tool_result":
      return { ...event, parts: event.parts.map(toPart) };
    case "thought":
    case "plan":
    case "refusal":
    case "tool_call":
      return event;
    default:
      throw unknownType(event);
  }
}
