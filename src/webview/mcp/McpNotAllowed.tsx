import type { ComponentChildren } from "preact";
import { send, slice } from "../store.ts";
import { Button } from "../ui/Button.tsx";

export function McpNotAllowed(): ComponentChildren {
  const names = slice("mcpNotAllowed").value;
  if (!names) return null;
  // Allowing them restarts the agent, which would end its turn.
  const isBusy = slice("status").value?.busy;
  return (
    <section class="card" aria-label="MCP servers that are not allowed">
      <p>The agent works without this workspace's MCP servers, which you have not allowed: {names.join(", ")}.</p>
      <div class="buttons">
        <Button disabled={isBusy} onClick={() => send({ type: "askAboutMcpServers" })}>
          Ask Again…
        </Button>
        <Button onClick={() => send({ type: "dismissMcpServers" })}>Dismiss</Button>
      </div>
    </section>
  );
}
