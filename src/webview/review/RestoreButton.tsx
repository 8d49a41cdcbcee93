import type { VNode } from "preact";
import { send, slice } from "../store.ts";
import { IconButton } from "../ui/Button.tsx";

export function RestoreButton({ turnId }: { turnId: string }): VNode | null {
  if (!slice("restorable").value?.includes(turnId)) return null;
  return (
    <IconButton
      icon="discard"
      label="Restore files to here"
      disabled={slice("status").value?.busy}
      onClick={() => send({ type: "restoreFiles", turnId })}
    />
  );
}
