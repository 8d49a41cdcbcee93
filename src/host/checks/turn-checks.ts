import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ClientServices } from "../../core/agent.ts";
import { findTool } from "../../core/thread/thread.ts";
import { type Probe, type TurnResult, textBy } from "./probe.ts";
import { type CheckRun, ensure, Skip, Warning } from "./run.ts";

export const FIRST_PROMPT = "This is a test of the connection. Reply with the one word: ready";
const LONG_PROMPT = "Count from 1 to 500 in words, one number a line. Use no tools.";

/** Long enough for an answer that came all at once to end first, so that its end is not blamed on the cancel. */
const CANCEL_AFTER_OUTPUT_MS = 300;
const CANCEL_AFTER_SILENCE_MS = 5000;

const describeEnd = ({ end }: TurnResult): string => `The turn ended as "${end.reason}". ${end.error ?? ""}`.trim();

/** Sends three prompts. Returns whether the first was answered, and so whether the session has a history. */
export async function checkTurns(run: CheckRun, probe: Probe, sessionId: string): Promise<boolean> {
  const answered = await run.check("A prompt gets an answer, and the turn ends", async () => {
    const turn = await probe.turn(sessionId, FIRST_PROMPT);
    ensure(turn.end.reason === "end_turn", describeEnd(turn));
    ensure(textBy(turn.entries, "agent"), "The turn had no message from the agent.");
    return true;
  });
  if (!answered) return false;

  const file = join(run.setup.cwd, "check.txt");
  // Our offline agent understands only its commands.
  const offline = probe.thread.commands.some(({ name, hint }) => name === "replace" && hint === "PATH OLD NEW");
  const create = offline
    ? '/replace check.txt "" ok'
    : `Create the file ${file} with the text: ok. If that is refused, stop.`;

  await run.check('Cancel ends a turn as "cancelled"', () =>
    checkCancel(probe, sessionId, offline ? create : LONG_PROMPT),
  );

  await run.check("An edit asks for permission, and a rejected one is not made", async () => {
    const turn = await probe.turn(sessionId, create);
    const [request] = turn.requests;
    ensure(turn.end.reason !== "error", describeEnd(turn));
    if (!request && existsSync(file))
      throw new Warning("It made the edit without asking. Its own settings decide that.");
    if (!request) throw new Skip("It did not try the edit.");
    ensure(request.options.length > 0, "The request offered no options.");
    ensure(findTool(probe.thread, request.toolCallId), "The request's tool call is not in the transcript.");
    ensure(!existsSync(file), "The file was created all the same.");
  });
  return true;
}

async function checkCancel(probe: Probe, sessionId: string, prompt: string): Promise<void> {
  let cancelled = false;
  const cancel = (): void => {
    if (!cancelled) probe.connection.cancel(sessionId);
    cancelled = true;
  };
  const silence = setTimeout(cancel, CANCEL_AFTER_SILENCE_MS);
  let afterOutput: NodeJS.Timeout | undefined;
  const decide: ClientServices["requestPermission"] = async () => void cancel();
  try {
    const turn = await probe.turn(sessionId, prompt, {
      decide,
      onEvent({ type }) {
        if (type === "chunk") afterOutput ??= setTimeout(cancel, CANCEL_AFTER_OUTPUT_MS);
      },
    });
    if (!cancelled) throw new Skip("The turn ended before there was time to cancel it.");
    ensure(turn.end.reason === "cancelled", describeEnd(turn));
  } finally {
    clearTimeout(silence);
    clearTimeout(afterOutput);
  }
}
