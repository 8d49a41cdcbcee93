import { textOf } from "../../core/content.ts";
import { toTitle } from "../../core/history/summary.ts";
import type { Session } from "./session.ts";

/** The person's own title, or the agent's, or the start of the first prompt. */
export function titleOf({ saved, thread }: Session): string {
  const name = saved.get("name");
  if (typeof name === "string") return name;
  const prompt = thread.entries.find((entry) => entry.type === "message" && entry.role === "user");
  const text = thread.title ?? (prompt?.type === "message" ? textOf(prompt.content) : "");
  return toTitle(text) ?? "New session";
}

/** Keeps the slices that describe the session itself up to date. */
export function publishSlices(session: Session): void {
  const { id, agentId, agentName, cwd, view } = session;
  const publishThread = (): void => {
    const { controls, commands, suggestions, usage } = session.thread;
    view.set("controls", controls);
    view.set("commands", commands);
    view.set("suggestions", suggestions);
    view.set("usage", usage);
  };
  const publishStatus = (): void => {
    const { title, state, failure, turn, canSteer } = session;
    if (view.get("session")?.title !== title) view.set("session", { id, agentId, agentName, cwd, title });
    view.set("status", { state, failure, busy: Boolean(turn), canSteer, canForceStop: turn?.phase === "ignoringStop" });
  };
  session.onEvent((event, changed) => (changed.length === 0 || event.type === "prompt") && publishThread());
  session.onDidReplaceThread(publishThread);
  session.onDidChange(publishStatus);
  publishThread();
  publishStatus();
}
