import type { ComponentChildren } from "preact";
import { REFERENCE_AGENT } from "../../core/agents/messages.ts";
import { send, slice } from "../store.ts";
import { Button } from "../ui/Button.tsx";

/** For the empty chat of the reference agent, which is where a new user lands. */
export function AddAgentOffer(): ComponentChildren {
  if (slice("session").value?.agentId !== REFERENCE_AGENT || slice("status").value?.failure) return null;
  return (
    <div class="add-agent-offer">
      <p class="muted">
        This built-in agent has no model. For real work, add Claude, Codex, Gemini or any other ACP agent.
      </p>
      <Button variant="primary" icon="add" onClick={() => send({ type: "addAgent" })}>
        Add Agent…
      </Button>
    </div>
  );
}
