import type { VNode } from "preact";
import { send, slice } from "../store.ts";
import { Button } from "../ui/Button.tsx";
import { Spinner } from "../ui/Icon.tsx";

/** Says that the transcript is still loading, and what will go to the agent besides the next prompt. */
export function HistoryNotes(): VNode {
  const handOver = slice("handOver").value;
  const agentName = slice("session").value?.agentName;
  return (
    <>
      {slice("loadingHistory").value && (
        <p class="history-loading muted">
          <Spinner /> Loading earlier messages…
        </p>
      )}
      {handOver && (
        <section class="card hand-over" aria-label="Conversation to hand over">
          <p>
            With your next prompt, {agentName} gets the conversation so far and the list of changed files:{" "}
            {handOver.characters.toLocaleString("en")} characters
            {handOver.trimmed && ", with parts left out for length"}.
          </p>
          <div class="buttons">
            <Button variant="secondary" onClick={() => send({ type: "showHandOver" })}>
              Show What Is Sent
            </Button>
            <Button variant="link" onClick={() => send({ type: "dropHandOver" })}>
              Don't Send It
            </Button>
          </div>
        </section>
      )}
    </>
  );
}
