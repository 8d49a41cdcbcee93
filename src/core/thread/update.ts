import type { ToolContent, ToolStatus } from "./entries.ts";
import type { Thread } from "./thread.ts";

export function assignDefined<T extends object>(
  target: T,
  fields: { [Key in keyof T]?: T[Key] | undefined },
  except?: readonly string[],
): void {
  for (const key in fields) {
    const value = fields[key];
    if (value !== undefined && !except?.includes(key)) target[key] = value;
  }
}

/** Text blocks grow in place, so the thread keeps a copy and the event stays as it was. */
export function appendBlock<Block extends ToolContent>(blocks: Block[], block: Block): void {
  const last = blocks.at(-1);
  if (block.type !== "text") blocks.push(block);
  else if (last?.type === "text") last.text += block.text;
  else blocks.push({ ...block });
}

/** Only text is ever changed in place. */
export function copyBlocks<Block extends ToolContent>(blocks: readonly Block[]): Block[] {
  return blocks.map((block) => (block.type === "text" ? { ...block } : block));
}

export function isFinished(status: ToolStatus): boolean {
  return status !== "pending" && status !== "in_progress";
}

export function trackStatus(thread: Thread, index: number, status: ToolStatus): void {
  if (isFinished(status)) thread.unfinished.delete(index);
  else thread.unfinished.add(index);
}
