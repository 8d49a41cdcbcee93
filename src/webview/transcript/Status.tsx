import type { VNode } from "preact";
import type { ToolStatus } from "../../core/thread/entries.ts";
import { statusNames } from "../../core/transcript/wording.ts";
import { isBusy } from "../composer/Queue.tsx";
import { Icon, Spinner } from "../ui/Icon.tsx";

export type StepState = ToolStatus | "asking" | "rejected" | "ended";

/** Each state has a shape of its own, so that none depends on its colour. */
export function Status({ state }: { state: StepState }): VNode {
  switch (state) {
    case "completed":
      return <Icon name="check" label={statusNames[state]} />;
    case "ended":
      return <Icon name="question" label="Ended. The agent does not say whether it succeeded" />;
    case "failed":
      return <Icon name="error" label={statusNames[state]} />;
    case "cancelled":
      return <Icon name="debug-stop" label={statusNames[state]} />;
    case "rejected":
      return <Icon name="circle-slash" />;
    case "asking":
      return (
        <span class="asking">
          <Icon name="bell-dot" />
          Waiting for you
        </span>
      );
    default:
      // Some agents leave a call pending while it runs. A stored one may never have been reported as finished.
      return isBusy() ? (
        <Spinner label={statusNames.in_progress} />
      ) : (
        <Icon name="clockface" label={statusNames[state]} />
      );
  }
}
