import type { VNode } from "preact";
import { AddAgentOffer } from "../agents/AddAgentOffer.tsx";
import { slice } from "../store.ts";
import { Icon } from "../ui/Icon.tsx";

export function Welcome(): VNode {
  const session = slice("session").value;
  const hasCommands = Boolean(slice("commands").value?.length);
  return (
    <div class="welcome">
      <Icon name="comment-discussion" />
      <h2>{session?.agentName}</h2>
      <p class="muted">
        Type <kbd>@</kbd> to add context
        {hasCommands && (
          <>
            , or <kbd>/</kbd> for the agent's commands
          </>
        )}
        .
      </p>
      <AddAgentOffer />
    </div>
  );
}
