import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { describeDuration } from "../../core/transcript/wording.ts";
import { onPatch, slice } from "../store.ts";
import { Spinner } from "../ui/Icon.tsx";

/** By this page's clock, which can differ from that of a remote host. */
const turnStart = signal<number>();

onPatch(({ turnAge }) => {
  const start = turnAge === undefined ? undefined : Date.now() - turnAge;
  if (!(Math.abs(Number(start) - Number(turnStart.peek())) < 1000)) turnStart.value = start;
});

/** Shows that the turn goes on, and for how long it has, unless it is the person that the agent waits for. */
export function Working(): VNode | null {
  const asks = slice("permissions").value?.length || slice("elicitations").value?.length || slice("signIn").value;
  if (slice("status").value?.state !== "working" || asks) return null;
  return (
    <div class="session-wait">
      <Spinner />
      Working…
      {turnStart.value !== undefined && <Elapsed since={turnStart.value} />}
    </div>
  );
}

function Elapsed({ since }: { since: number }): VNode {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick((count) => count + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return <span role="timer">{describeDuration(Date.now() - since, { exact: true })}</span>;
}
