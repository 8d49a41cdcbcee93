import { logged } from "../../base/log.ts";
import type { Subscription } from "../../core/emitter.ts";
import { isLooping } from "../../core/until/loop.ts";
import type { OpenSession, OpenSessions } from "../features.ts";
import type { Desktop } from "./desktop.ts";
import { runProgram } from "./run-program.ts";

/** A machine that has long been idle could fall asleep in the moment between two queued prompts. */
const LINGER_MS = 500;

/** A turn that waits for the person could do so all night. */
function isAtWork({ turn, ownWork, saved, need, failure }: OpenSession): boolean {
  return (turn !== undefined || ownWork !== undefined || isLooping(saved.get("until.v1"))) && !need && !failure;
}

/** Keeps the machine from sleeping out of idleness while any session is at work. */
export function keepAwake(sessions: OpenSessions, desktop: Desktop): Subscription {
  let hold: AbortController | undefined;
  let lingering: NodeJS.Timeout | undefined;
  const release = (): void => {
    clearTimeout(lingering);
    hold?.abort();
    hold = lingering = undefined;
  };
  const follow = (): void => {
    if (!sessions.all().some(isAtWork)) {
      if (hold) lingering ??= setTimeout(release, LINGER_MS).unref();
      return;
    }
    clearTimeout(lingering);
    lingering = undefined;
    if (hold) return;
    hold = new AbortController();
    runProgram(desktop.awake, hold.signal).catch(logged("The machine could not be kept awake"));
  };
  const following = [
    sessions.onDidChange(follow),
    sessions.onDidRemove(follow),
    sessions.onDidAdd(({ saved }) => saved.onDidChange((key) => key === "until.v1" && follow())),
  ];
  return {
    dispose() {
      for (const each of following) each.dispose();
      release();
    },
  };
}
