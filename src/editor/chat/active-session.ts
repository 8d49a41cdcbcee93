import { RemediableError } from "../../core/status/messages.ts";
import type { OpenSession, OpenSessions } from "../../host/features.ts";

/** For a command that acts on the active session. */
export function activeSession({ active }: OpenSessions): OpenSession {
  if (active) return active;
  throw new RemediableError("No chat is open.", [{ label: "Open Chat", command: "acpHost.openChat" }]);
}
