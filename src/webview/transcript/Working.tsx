import type { VNode } from "preact";
import { slice } from "../store.ts";
import { Spinner } from "../ui/Icon.tsx";

/** Shows that the turn goes on, unless it is the person that the agent waits for. */
export function Working(): VNode | null {
  const asks = slice("permissions").value?.length || slice("elicitations").value?.length || slice("signIn").value;
  if (slice("status").value?.state !== "working" || asks) return null;
  return (
    <div class="session-wait">
      <Spinner />
      Working…
    </div>
  );
}
