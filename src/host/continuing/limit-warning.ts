import type { Session } from "../sessions/session.ts";

const NEAR = 0.9;

/** Says once in each of its periods that a plan's limit is nearly spent. */
export function warnNearLimit(session: Session): void {
  session.onEvent((event) => {
    if (event.type !== "usage") return;
    for (const { name, used = 0, resetsAt } of event.usage.limits ?? []) {
      if (used < NEAR || used >= 1) continue;
      const title = `${name}: nearly used up.`;
      const detail = resetsAt
        ? `It resets on ${new Date(resetsAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}.`
        : undefined;
      const isSaid = session.thread.entries.some(
        (entry) => entry.type === "notice" && entry.title === title && entry.detail === detail,
      );
      if (!isSaid) session.record({ type: "notice", severity: "warning", title, detail });
    }
  });
}
