import { RemediableError } from "../../core/status/messages.ts";
import type { Session } from "../../host/sessions/session.ts";
import type { Sessions } from "../../host/sessions/sessions.ts";

/** For a command that acts on the active session. */
export function activeSession({ active }: Sessions): Session {
  if (active) return active;
  throw new RemediableError("No chat is open.", [{ label: "Open Chat", command: "acpHost.openChat" }]);
}
