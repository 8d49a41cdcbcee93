import type { VNode } from "preact";
import type { Failure } from "../../core/status/messages.ts";
import { send, slice } from "../store.ts";
import { Button } from "../ui/Button.tsx";
import { Icon, Spinner } from "../ui/Icon.tsx";
import { Scrollable } from "../ui/Scrollable.tsx";

/** What the agent's process is doing, when that needs saying: starting, stopping or failed. */
export function SessionStatus(): VNode | null {
  const status = slice("status").value;
  const agentName = slice("session").value?.agentName ?? "the agent";
  if (status?.failure)
    return <FailureCard failure={status.failure} promptWaits={status.busy && status.failure.kind !== "crash"} />;
  if (status?.state === "starting" && !slice("signIn").value) {
    return (
      <div class="session-wait" role="status">
        <Spinner />
        <span class="ellipsis">Starting {agentName}…</span>
        <Button variant="link" onClick={() => send({ type: "cancelStart" })}>
          Cancel
        </Button>
      </div>
    );
  }
  if (status?.state !== "stopping" && !status?.canForceStop) return null;
  return (
    <div class="session-wait" role="status">
      <Spinner />
      <span>Stopping…{status.canForceStop && ` ${agentName} has not answered.`}</span>
      {status.canForceStop && <Button onClick={() => send({ type: "forceStop" })}>Force Stop</Button>}
    </div>
  );
}

function FailureCard({ failure, promptWaits }: { failure: Failure; promptWaits: boolean }): VNode {
  const { kind, message, detail, remedies } = failure;
  const hasPrompts = promptWaits || Boolean(slice("queue").value?.prompts.length);
  return (
    <div class="card session-failure" role="alert">
      <p>
        <Icon name="error" />
        <span>{message}</span>
      </p>
      {detail && <Scrollable>{detail}</Scrollable>}
      {promptWaits && <p class="muted">Your prompt is sent as soon as the agent has started.</p>}
      <div class="buttons">
        {kind === "cannotContinue" && (
          <Button variant="primary" onClick={() => send({ type: "startFresh" })}>
            Continue in a New Session
          </Button>
        )}
        <Button variant={kind === "crash" ? "primary" : "secondary"} onClick={() => send({ type: "restart" })}>
          Restart
        </Button>
        {kind === "start" && hasPrompts && (
          <Button onClick={() => send({ type: "continueTurn", how: "elsewhere" })}>Continue With…</Button>
        )}
        {remedies.map(({ label }, index) => (
          <Button key={label} onClick={() => send({ type: "remedy", index })}>
            {label}
          </Button>
        ))}
        <Button variant="link" onClick={() => send({ type: "showLog" })}>
          Show Log
        </Button>
      </div>
    </div>
  );
}
