import type { RefObject, VNode } from "preact";
import { useRef } from "preact/hooks";
import { send, slice } from "../store.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { attachFiles } from "./attach-files.ts";
import { Controls } from "./Controls.tsx";
import { isEmpty, refocus, submit } from "./draft.ts";
import { Meter } from "./Meter.tsx";
import { typeInto } from "./PromptInput.tsx";
import { isBusy, sendNowLabel } from "./Queue.tsx";

const SEND_NOW_KEY = navigator.userAgent.includes("Mac") ? "⌘Enter" : "Ctrl+Enter";

export function Toolbar({ input }: { input: RefObject<HTMLTextAreaElement | null> }): VNode {
  const picker = useRef<HTMLInputElement>(null);
  const following = slice("following").value ?? false;
  const mention = (): void => {
    const box = input.current;
    if (box) typeInto(box, /\S/.test(box.value[box.selectionStart - 1] ?? "") ? " @" : "@");
  };
  return (
    <div class="composer-toolbar">
      <IconButton icon="mention" label="Add context" onClick={mention} />
      <IconButton
        icon="attach"
        label="Attach files (or hold Shift and drop them here)"
        onClick={() => picker.current?.click()}
      />
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          void attachFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
          refocus();
        }}
      />
      <IconButton
        icon="target"
        label="Follow the agent in the editor"
        aria-pressed={following}
        onClick={() => send({ type: "follow", on: !following })}
      />
      <Controls />
      <span class="composer-end">
        <Meter />
        <SendButtons />
      </span>
    </div>
  );
}

function SendButtons(): VNode {
  const busy = isBusy();
  const empty = isEmpty();
  const blocked = empty || slice("chips").value?.some((chip) => chip.refusal) === true;
  const label = slice("draft").value?.editing === "queued" ? "Save" : busy ? "Queue" : "Send";
  const run = (action: () => void) => (): void => {
    action();
    refocus();
  };
  return (
    <>
      {busy && !blocked && (
        <Button variant="link" title={SEND_NOW_KEY} onClick={run(() => submit(true))}>
          {sendNowLabel()}
        </Button>
      )}
      {busy && <IconButton icon="stop-circle" label="Stop" onClick={run(() => send({ type: "stop" }))} />}
      {!(busy && empty) && (
        <IconButton
          class="send"
          icon={label === "Save" ? "check" : "arrow-up"}
          label={label}
          disabled={blocked}
          onClick={run(() => submit(false))}
        />
      )}
    </>
  );
}
