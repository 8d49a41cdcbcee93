import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";

const PERIOD_MS = 100;
const SMALL_READS_PER_PERIOD = 8;
const SMALL_BYTES = 16 * 1024;

/**
 * An agent's output. Each read has a fixed cost, so out of view many small writes are left to gather into a few reads,
 * which keeps the processor for the chat that is in view.
 */
export async function* batchedOutput(stdout: Readable, isInView: () => boolean): AsyncGenerator<Uint8Array> {
  let periodEnd = 0;
  let smallReads = 0;
  for await (const bytes of stdout) {
    yield bytes;
    if (isInView() || bytes.length >= SMALL_BYTES) continue;
    const now = performance.now();
    if (now >= periodEnd) [periodEnd, smallReads] = [now + PERIOD_MS, 0];
    if (++smallReads >= SMALL_READS_PER_PERIOD) await delay(periodEnd - now);
  }
}
