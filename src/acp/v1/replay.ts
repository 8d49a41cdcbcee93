import type { Conversation } from "../conversation.ts";

/** How long an agent that has replayed before its answer, as it should, is given to show that it is not done. */
const CHECK_MS = 15;
const QUIET_MS = 400;
const LIMIT_MS = 60_000;

/** Some agents answer `session/load` first and replay afterwards. Nothing marks the end, so wait for silence. */
export async function replayOver(conversation: Conversation, writtenBefore: number): Promise<void> {
  const deadline = Date.now() + LIMIT_MS;
  let wait = conversation.written > writtenBefore ? CHECK_MS : QUIET_MS;
  for (let seen = -1; seen !== conversation.written && Date.now() < deadline; wait = QUIET_MS) {
    seen = conversation.written;
    // The immediate lets input that is already waiting be read, however late the timer was.
    await new Promise((resolve) => setTimeout(() => setImmediate(resolve), wait));
  }
}
