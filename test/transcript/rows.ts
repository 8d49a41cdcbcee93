import { applyEvent } from "../../src/core/thread/reducer.ts";
import { createThread } from "../../src/core/thread/thread.ts";
import { Outline } from "../../src/core/transcript/outline.ts";
import { rowAt } from "../../src/core/transcript/row-at.ts";

export const say = (text, more = {}) => ({ type: "chunk", role: "agent", content: { type: "text", text }, ...more });
export const prompt = (text, at = 0) => ({ type: "prompt", id: text, at, content: [{ type: "text", text }] });
export const call = (id, kind, more = {}) => ({ type: "tool", id, title: id, kind, status: "completed", ...more });

/** With `live`, the outline is laid out again after each event, as it is for a page that keeps up. */
export function outlineOf(events, { live = false } = {}) {
  const outline = new Outline(createThread());
  for (const event of events) {
    for (const index of applyEvent(outline.thread, event)) outline.touch(index);
    if (live) outline.update();
  }
  return outline;
}

export function rowsOf(outline) {
  return Array.from({ length: outline.update() }, (_, index) => rowAt(outline, index));
}

/** Each row in a few words, indented by its depth. */
export function sketch(outline) {
  return rowsOf(outline).map((row) => {
    const words = row.markdown ?? [row.title ?? row.type, row.detail ?? row.steps].filter(Boolean).join(": ");
    return "  ".repeat(row.depth) + words;
  });
}
