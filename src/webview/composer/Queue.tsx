import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { QueuedPrompt } from "../../core/composer/messages.ts";
import type { Intent } from "../../core/messages.ts";
import { directionOf } from "../../core/transcript/direction.ts";
import { send, slice } from "../store.ts";
import { announce } from "../ui/Announcer.tsx";
import { Button, IconButton } from "../ui/Button.tsx";
import { Icon, Spinner } from "../ui/Icon.tsx";
import { refocus } from "./draft.ts";

/** Most prompts leave sooner than this, and showing them would only make the page jump. */
const SHOW_LEAVING_AFTER_MS = 400;

export function isBusy(): boolean {
  return slice("status").value?.busy ?? false;
}

export function canStop(): boolean {
  return slice("status").value?.canStop ?? false;
}

/** Says what sending at once does to the running turn. */
export function sendNowLabel(): string {
  if (!isBusy()) return "Send";
  return slice("status").value?.canSteer ? "Send now" : "Stop and send";
}

export function Queue(): ComponentChildren {
  const { prompts = [], paused = false, waitsFor } = slice("queue").value ?? {};
  const leaving = prompts.find(({ state }) => state === "leaving")?.id;
  const [slow, setSlow] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSlow(leaving), SHOW_LEAVING_AFTER_MS);
    return () => clearTimeout(timer);
  }, [leaving]);

  const waiting = prompts.filter(({ state }) => state !== "leaving").length;
  const before = useRef(waiting);
  useEffect(() => {
    if (waiting > before.current) announce(`${waiting} queued`);
    before.current = waiting;
  }, [waiting]);

  if (waiting === 0 && (!leaving || leaving !== slow)) return null;
  return (
    <section class="queue" aria-label="Queued prompts">
      {waiting > 0 && (
        <header>
          <span class="muted ellipsis">
            {waiting} queued{paused ? ", paused" : waitsFor && `, until ${waitsFor} has finished`}
          </span>
          {paused && (
            <Button variant="link" onClick={act({ type: "resumeQueue" })}>
              Resume
            </Button>
          )}
        </header>
      )}
      <ol>
        {prompts.map((prompt, index) => (
          <Row key={prompt.id} prompt={prompt} index={index} count={prompts.length} />
        ))}
      </ol>
    </section>
  );
}

/** For a button that goes away once it has acted, and would take the focus with it. */
const act = (intent: Intent) => (): void => {
  send(intent);
  refocus();
};

function Row({ prompt, index, count }: { prompt: QueuedPrompt; index: number; count: number }): VNode {
  const { id, preview, attachments, state, problem } = prompt;
  const move = (to: number) => (): void => send({ type: "moveQueued", id, to });
  return (
    <li>
      {state === "leaving" && <Spinner label="Sending" />}
      <span class="ellipsis preview" dir={directionOf(preview)} title={[preview, ...attachments].join("\n")}>
        {attachments.length > 0 && <Icon name="attach" label={`With ${attachments.join(", ")}`} />}
        {preview || attachments.join(", ")}
      </span>
      <span class="actions">
        {state === "editing" && <span class="muted">Editing</span>}
        {state === "waiting" && (
          <>
            <Button variant="link" onClick={act({ type: "sendQueued", id })}>
              {sendNowLabel()}
            </Button>
            {count > 1 && (
              <>
                <IconButton icon="arrow-up" label="Move up" aria-disabled={index === 0} onClick={move(index - 1)} />
                <IconButton
                  icon="arrow-down"
                  label="Move down"
                  aria-disabled={index === count - 1}
                  onClick={move(index + 1)}
                />
              </>
            )}
            <IconButton icon="edit" label="Edit" onClick={act({ type: "editQueued", id })} />
          </>
        )}
        {state !== "editing" && <IconButton icon="close" label="Remove" onClick={act({ type: "removeQueued", id })} />}
      </span>
      {problem && (
        <p class="composer-note" role="alert">
          <Icon name="warning" />
          <span>Not sent. {problem}</span>
        </p>
      )}
    </li>
  );
}
