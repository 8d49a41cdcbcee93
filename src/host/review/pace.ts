import { setImmediate } from "node:timers/promises";

const SLICE_MS = 15;
let sliceStart = 0;

/** Await this in a long loop, so that the chat and the editor go on meanwhile. */
export async function breathe(): Promise<void> {
  if (performance.now() - sliceStart < SLICE_MS) return;
  await setImmediate();
  sliceStart = performance.now();
}
