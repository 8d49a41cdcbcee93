import { readSync } from "node:fs";
import { LENGTH_DIGITS, type SandboxJob } from "../platform/sandbox-job.ts";

/** Waits for the job. A runner that was started ahead and is not needed ends here. */
export function readJob(): SandboxJob {
  return JSON.parse(readExactly(Number(readExactly(LENGTH_DIGITS))));
}

/** What follows on stdin is for the program, so no stream may read ahead. */
function readExactly(length: number): string {
  const bytes = Buffer.alloc(length);
  for (let filled = 0; filled < length; ) {
    const count = readSync(0, bytes, filled, length - filled, null);
    if (count === 0) process.exit(0);
    filled += count;
  }
  return bytes.toString();
}
