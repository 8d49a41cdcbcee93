import type { VNode } from "preact";
import { send } from "../store.ts";
import { IconButton } from "../ui/Button.tsx";
import { refocus } from "./draft.ts";

/** Puts a sent prompt in the composer. The draft is set aside until the edit is sent or cancelled. */
export function EditPromptButton({ entry }: { entry: number; turnId: string | undefined }): VNode {
  const edit = (): void => {
    send({ type: "editPrompt", entry });
    refocus();
  };
  return <IconButton icon="edit" label="Edit and send again" onClick={edit} />;
}
