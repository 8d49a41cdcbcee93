import type { VNode } from "preact";
import { send } from "../store.ts";
import { Button, IconButton } from "../ui/Button.tsx";

export function RewindButtons({ entry }: { entry: number }): VNode {
  return (
    <>
      <IconButton icon="discard" label="Rewind to here" onClick={() => send({ type: "rewind", entry })} />
      <IconButton
        icon="ellipsis"
        label="Retry, fork, or rewind in part"
        onClick={() => send({ type: "pickRewind", entry })}
      />
    </>
  );
}

export function ReturnButton({ entry }: { entry: number }): VNode {
  return (
    <Button variant="link" onClick={() => send({ type: "returnToAttempt", entry })}>
      Return to it
    </Button>
  );
}
