import type { Session } from "./session.ts";

/** Keeps the slices that describe the session itself up to date. */
export function publishSlices(session: Session): void {
  const { id, agentId, agentName, cwd, view } = session;
  const publishThread = (): void => {
    const { controls, suggestions, usage } = session.thread;
    view.set("controls", controls);
    view.set("suggestions", suggestions);
    view.set("usage", usage);
  };
  const publishStatus = (): void => {
    const { title, state, failure, turn, ownWork, unannouncedWork } = session;
    const work = turn?.state ?? ownWork;
    const canStop = Boolean(work ?? unannouncedWork);
    const canForceStop = work?.is === "stopping" ? work.isIgnored : unannouncedWork === "ignoresStop";
    view.set("session", { id, agentId, agentName, cwd, title });
    view.set("status", {
      state,
      failure,
      busy: Boolean(work),
      canSteer: Boolean(turn?.canSteer),
      canStop,
      canForceStop,
    });
  };
  session.onEvent(({ type }, changed) => {
    if (changed.length === 0 || type === "prompt" || type === "notice" || type === "usage") publishThread();
  });
  session.onDidReplaceThread(publishThread);
  session.onDidChange(publishStatus);
  publishThread();
  publishStatus();
}
