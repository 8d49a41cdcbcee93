import type { VNode } from "preact";
import { AddAgentOffer } from "../agents/AddAgentOffer.tsx";

export function Transcript(): VNode {
  return (
    <div class="transcript" role="log" aria-label="Conversation">
      <AddAgentOffer />
    </div>
  );
}
