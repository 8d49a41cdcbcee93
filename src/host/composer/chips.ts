import { cautionOf, type PromptAccepts, refusalOf } from "../../core/composer/attachment.ts";
import type { Chip } from "../../core/composer/messages.ts";
import type { Attached } from "./draft.ts";

/** Until the agent has started, what it accepts is unknown and nothing is marked as refused. */
export function toChip(attachment: Attached, accepts: PromptAccepts | undefined): Chip {
  const { id, label, icon, thumbnail } = attachment;
  return {
    id,
    label,
    icon,
    thumbnail,
    detail: detailOf(attachment),
    refusal: accepts && refusalOf(attachment, accepts),
    caution: accepts && cautionOf(attachment, accepts),
  };
}

function detailOf({ label, source }: Attached): string {
  if (source.kind === "excerpt") return withLines(source.path, source.startLine, source.endLine);
  return "path" in source ? source.path : label;
}

export function withLines(path: string, startLine: number, endLine: number): string {
  return `${path}:${startLine === endLine ? startLine : `${startLine}-${endLine}`}`;
}
