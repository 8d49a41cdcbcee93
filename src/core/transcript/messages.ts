import * as z from "zod/mini";
import type { Slices } from "../messages.ts";
import type { Row } from "./rows.ts";

const index = z.int().check(z.nonnegative());

export const transcriptIntents = [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("ack") }),
  /** Asks for the rows from `from` up to `to`. With `follow`, as many rows at the end, wherever that moves. */
  z.object({ type: z.literal("showRows"), from: index, to: index, follow: z.boolean() }),
  z.object({ type: z.literal("reading"), reading: z.boolean() }),
  z.object({ type: z.literal("setOpen"), key: z.string(), open: z.boolean() }),
  z.object({ type: z.literal("find"), text: z.string(), step: z.literal([-1, 0, 1]) }),
  z.object({ type: z.literal("copyCode"), entry: index, block: index, piece: index }),
  z.object({ type: z.literal("copyText"), text: z.string() }),
  /** The answer that a turn's end, at this index, closes. */
  z.object({ type: z.literal("copyAnswer"), entry: index }),
  z.object({ type: z.literal("openEntry"), entry: index, block: z.optional(index) }),
  z.object({ type: z.literal("openFile"), path: z.string(), line: z.optional(index) }),
  z.object({ type: z.literal("stopEntry"), entry: index }),
  z.object({ type: z.literal("openUrl"), url: z.string() }),
] as const;

export interface TranscriptSlices {
  /** The find box should open, with this text if there is one. It stays until the page has searched. */
  findRequest: { text?: string };
}

/** All that the host ever posts. The page answers each with `ack`, and only then gets the next. */
export interface Patch {
  slices: Partial<Slices>;
  /** How many rows the transcript has. */
  count: number;
  /** The rows that the host keeps up to date in the page. */
  window: { from: number; to: number };
  /** Those rows of the window that are new to the page or have changed. */
  rows: [index: number, row: Row][];
  /** The end of an answer that comes too fast to read. It is shown unformatted, below rows that wait meanwhile. */
  racing?: string;
  /** The person has sent a prompt since the last patch. */
  prompted?: boolean;
  /** The rows are those of another thread, such as the whole of a stored one after its end alone. */
  replaced?: boolean;
  /** How long the running turn has taken so far, in milliseconds. */
  turnAge?: number | undefined;
  /** For a screen reader. */
  announcement?: string;
  found?: Found;
}

export interface Found {
  total: number;
  /** The search stopped counting. */
  more: boolean;
  /** `number` counts from 1, and `nth` from 0 within the row. */
  current?: { number: number; row: number; nth: number };
}
