import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";

const PERIOD_MS = 100;
const SMALL_READS_PER_PERIOD = 8;
const SMALL_LENGTH = 16 * 1024;

/**
 * An agent's output. Each read has a fixed cost, so out of view many small writes are left to gather into a few reads,
 * which keeps the processor for the chat that is in view.
 */
export async function* batchedOutput(stdout: Readable, isInView: () => boolean): AsyncGenerator<string> {
  let periodEnd = 0;
  let smallReads = 0;
  for await (const text of stdout.setEncoding("utf8")) {
    yield text;
    if (isInView() || text.length >= SMALL_LENGTH) continue;
    const now = performance.now();
    if (now >= periodEnd) [periodEnd, smallReads] = [now + PERIOD_MS, 0];
    if (++smallReads >= SMALL_READS_PER_PERIOD) await delay(periodEnd - now);
  }
}
