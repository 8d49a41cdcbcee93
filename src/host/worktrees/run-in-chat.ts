import { randomUUID } from "node:crypto";
import { abortable } from "../../core/abort.ts";
import type { Session } from "../sessions/session.ts";
import { Terminals } from "../terminals/terminals.ts";

/** Runs a shell command in the session's folder, on a card of its own. Undefined if it was stopped. */
export async function runInChat(
  session: Session,
  title: string,
  command: string,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const terminals = new Terminals({ cwd: session.cwd, record: (event) => session.record(event) });
  const id = randomUUID();
  session.record({ type: "tool", id, title, kind: "execute", command, status: "in_progress" });
  try {
    const terminal = await terminals.create({ command, args: [], env: {} });
    session.record({ type: "tool", id, content: [{ type: "terminal", id: terminal }] });
    const { code } = await abortable(terminals.waitForExit(terminal), signal);
    session.record({ type: "tool", id, status: code === 0 ? "completed" : "failed" });
    return code === 0;
  } catch (error) {
    session.record({ type: "tool", id, status: signal.aborted ? "cancelled" : "failed" });
    if (signal.aborted) return undefined;
    session.warn(error);
    return false;
  } finally {
    await terminals.dispose();
  }
}
