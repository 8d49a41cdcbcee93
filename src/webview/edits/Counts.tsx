import type { VNode } from "preact";
import type { LineCounts } from "../../core/review/hunks.ts";

export function Counts({ added, removed }: LineCounts): VNode | null {
  if (added + removed === 0) return null;
  return (
    <span class="counts" role="img" aria-label={`lines: ${added} added, ${removed} removed`}>
      <span class="added">+{added}</span> <span class="removed">−{removed}</span>
    </span>
  );
}
