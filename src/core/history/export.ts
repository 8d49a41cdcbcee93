import type { Masker } from "../masker.ts";
import type { Thread } from "../thread/thread.ts";
import { transcriptMarkdown } from "../transcript/markdown.ts";
import { type Summary, titleOf } from "./summary.ts";

export function exportMarkdown(summary: Summary, { entries }: Thread, masker: Masker): string {
  const { agentName, cwd, updatedAt } = masker.json(summary);
  const about = [agentName, cwd, new Date(updatedAt).toISOString().slice(0, 10)].map(asText).join(" · ");
  const transcript = masker.text(transcriptMarkdown({ entries }, asText(agentName)));
  return `# ${asText(masker.text(titleOf(summary)))}\n\n${about}\n\n${transcript}`;
}

/** A name that is one plain file on every system, whatever the title holds. */
export function exportFileName(summary: Summary): string {
  const words = titleOf(summary).match(/[\p{L}\p{N}]+/gu) ?? [];
  return `${["session", ...words.slice(0, 8)].join("-").toLowerCase().slice(0, 70)}.md`;
}

function asText(text: string): string {
  return text.replace(/[\\`*_[\]<>&#~|]/g, "\\$&");
}
