import type { Content } from "../core/content.ts";
import { type Fields, fields, list, number, text } from "./json.ts";

/**
 * An agent accepts a steering prompt at once, gives it to its model later, and drops it if the turn is cancelled in
 * between. The protocol does not say which happened, so this reads it from what else the agent sends.
 */
export interface SteeringQuirk {
  /** Hears that a turn's own prompt is being sent. */
  prompted?(): void;
  /** Resolves once it is safe to steer that turn. */
  whenReady?(): Promise<void>;
  /** Sees each notification but the session's updates. True if it has no other use. */
  notified?(method: string, params: Fields): boolean;
  /** Sees each update of the session, but none of a subagent. */
  updated?(update: Fields): void;
  /** Hears of a call that will not run, because its question was cancelled. */
  cancelled?(toolCallId: string): void;
  /** Gives a function that tells whether the model has this prompt by now, as far as that is known. */
  follow(content: Content[]): () => boolean | undefined;
}

/**
 * Asked by `emitRawSDKMessages`, Claude repeats each of the person's messages as it enters the conversation. A steering
 * prompt that comes before the turn's own has entered survives a cancel, and is then worked on with no turn to show it.
 */
export function claudeSteering(): SteeringQuirk {
  const waiting = new Set<string[]>();
  let repeats = false;
  let begun = Promise.resolve();
  let begin: (() => void) | undefined;
  return {
    prompted() {
      begun = new Promise((resolve) => {
        begin = resolve;
      });
    },
    whenReady: () => begun,
    updated(update) {
      if (isFromModel(update)) begin?.();
    },
    notified(method, params) {
      if (method !== "_claude/sdkMessage" || fields(params.message).type !== "user") return false;
      repeats = true;
      begin?.();
      const repeated = list(fields(fields(params.message).message).content, (block) => text(block.text));
      // The latest, since an earlier one with the same words may have been dropped.
      const entered = [...waiting].findLast((texts) => texts.every((each) => repeated.includes(each)));
      if (entered) waiting.delete(entered);
      return true;
    },
    follow(content) {
      const texts = content.flatMap((block) => (block.type === "text" ? [block.text] : []));
      waiting.add(texts);
      return () => (repeats ? !waiting.has(texts) : undefined);
    },
  };
}

/**
 * Codex adds steering prompts between two requests to its model. It reports its usage there, once an answer's tool
 * calls have ended, but also when a cancel cuts a call short.
 */
export function codexSteering(): SteeringQuirk {
  const running = new Set<unknown>();
  let reports = 0;
  /** The number of the last report after which Codex is known to have gone on. */
  let passed = 0;
  return {
    updated(update) {
      const { sessionUpdate, toolCallId, status, _meta } = update;
      // A call that was cut short is called failed too, but has no exit code.
      const hasExited = number(fields(fields(_meta).terminal_exit).exit_code) !== undefined;
      if (status === "completed" || (status === "failed" && hasExited)) running.delete(toolCallId);
      else if (sessionUpdate === "tool_call") running.add(toolCallId);
      if (sessionUpdate === "usage_update") {
        reports++;
        if (running.size === 0) passed = reports;
        running.clear();
      }
      // A command can go on in the background. Then only the next answer shows that Codex did not stop there.
      if (isFromModel(update)) passed = reports;
    },
    // Codex says that it failed, but at times only after the report.
    cancelled: (toolCallId) => void running.delete(toolCallId),
    follow() {
      const before = reports;
      return () => passed > before;
    },
  };
}

function isFromModel({ sessionUpdate }: Fields): boolean {
  return /^(tool_call|agent_(message|thought)_chunk)$/.test(text(sessionUpdate) ?? "");
}
