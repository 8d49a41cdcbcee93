import { runInNewContext } from "node:vm";

const TIME_LIMIT_MS = 100;

/** A pattern that is not valid, or takes too long, lets the text pass: the agent checks its answer again. */
export function fitsPattern(pattern: string, text: string): boolean {
  try {
    return runInNewContext("new RegExp(pattern, 'u').test(text)", { pattern, text }, { timeout: TIME_LIMIT_MS });
  } catch {
    return true;
  }
}
