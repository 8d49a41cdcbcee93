import type { VNode } from "preact";
import { send, slice } from "../store.ts";
import { IconButton } from "../ui/Button.tsx";

export function ReviewTurnButton({ turnId }: { turnId: string }): VNode | null {
  if (!slice("changingTurns").value?.includes(turnId)) return null;
  return (
    <IconButton
      icon="diff-multiple"
      label="Show this turn's changes"
      onClick={() => send({ type: "openTurnChanges", turnId })}
    />
  );
}
