import * as z from "zod/mini";
import type { TraceLine } from "../agent.ts";

/** One line of Show Traffic, without its text. */
export interface TrafficRow {
  id: number;
  /** In milliseconds since 1970. */
  at: number;
  channel: TraceLine["channel"];
  kind: "request" | "response" | "error" | "notification" | "text";
  /** A message's method and id, or the first words of other output. */
  title: string;
  /** From a request to this answer. */
  ms?: number | undefined;
}

/** What the traffic page may send. It asks for each next list, so that it sets the pace. */
export const trafficIntentSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("list"), filter: z.string(), afterVersion: z.optional(z.int()) }),
  z.object({ type: z.literal("open"), id: z.int() }),
  z.object({ type: z.literal("save") }),
  z.object({ type: z.literal("clear") }),
]);

export type TrafficIntent = z.infer<typeof trafficIntentSchema>;

export interface TrafficList {
  type: "list";
  version: number;
  rows: TrafficRow[];
  /** How many lines are kept, whether or not they match the filter, and how many older ones are not. */
  kept: number;
  dropped: number;
}

export type TrafficMessage = TrafficList | { type: "text"; id: number; text: string };
