import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

export async function scratch() {
  const folder = await mkdtemp(join(tmpdir(), "acp-history é "));
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

export const text = (text) => ({ type: "text", text });
export const chunk = (words, role = "agent") => ({ type: "chunk", role, content: text(words) });
export const prompt = (words, id = words) => ({ type: "prompt", id, content: [text(words)], at: 1 });
export const turnEnd = { type: "turnEnd", reason: "end_turn" };
