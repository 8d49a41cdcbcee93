import type { AgentConnection } from "../core/agent.ts";
import type { ThreadEvent } from "../core/thread/events.ts";
import { type Fields, fields, text } from "./json.ts";

/** Says when the agent begins or ends a turn of its own. */
export interface GoalQuirk {
  /** Sees each update of the session. */
  updated(update: Fields, inTurn: boolean): ThreadEvent | undefined;
  /** Hears that a prompt has been answered in full. Only for an agent that reports its rest before that answer. */
  answered?(): ThreadEvent | undefined;
  goals?: AgentConnection["goals"];
}

/**
 * Codex does not tell us of a goal, which its model can also set, nor whether it was met, is blocked or is out of budget.
 * It shows only as a thread that is active with no prompt.
 */
export function codexGoal(): GoalQuirk {
  return ownTurns(
    (meta) => text(fields(fields(meta.codex).threadStatus).type),
    (status) => status === "active",
    (pursues) => ({ type: "ownGoal", pursues }),
  );
}

/** Claude wakes up when a command ends in the background. In version 1, only the state of its SDK says so. */
export function claudeWakes(): GoalQuirk {
  const { updated } = ownTurns(
    (meta) => text(meta.sdkState),
    (status) => status !== "idle",
    (isOn) => ({ type: "ownWork", isOn }),
  );
  return { updated };
}

/** Gives a message of Claude's SDK as an update, if it is about the state or is the result of a turn. */
export function claudeSdkUpdate(message: Fields): Fields | undefined {
  if (message.type !== "result" && message.subtype !== "session_state_changed") return undefined;
  const _meta = message.type === "result" ? { sdkResult: message } : { sdkState: message.state };
  return { sessionUpdate: "session_info_update", _meta };
}

function ownTurns(
  statusIn: (meta: Fields) => string | undefined,
  meansActive: (status: string) => boolean,
  eventFor: (isOn: boolean) => ThreadEvent,
): GoalQuirk {
  let isActive = false;
  /** Undefined at first, since an earlier window may have reported a turn that is still under way. */
  let isReported: boolean | undefined;
  let onActive: (() => void) | undefined;
  const report = (isOn: boolean): ThreadEvent => {
    isReported = isOn;
    return eventFor(isOn);
  };
  return {
    updated({ sessionUpdate, _meta }, inTurn) {
      const status = statusIn(fields(_meta));
      if (inTurn) isReported ??= false;
      if (!status && !isActive) return undefined;
      // Its turn can begin before we have read the end of ours. Then its first words show it.
      const isAtWork = status ? !isActive : /^(?:tool_call|agent_\w+_chunk)$/.test(text(sessionUpdate) ?? "");
      if (status) isActive = meansActive(status);
      if (status && isActive) onActive?.();
      const isOn = isActive && !inTurn && (isReported || isAtWork);
      return isOn === isReported ? undefined : report(isOn);
    },
    answered: () => (isActive ? report(true) : undefined),
    goals: {
      whenTurnBegins: () =>
        new Promise((resolve) => {
          onActive = resolve;
        }),
    },
  };
}
