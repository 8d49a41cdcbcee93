// How each agent passes on the errors of a model's provider. What is not listed here is shown as it is.
import type { Trouble } from "../core/continuing/interruption.ts";
import { type Fields, fields, text } from "./json.ts";
import { QUOTA_EXCEEDED, readError, SIGN_IN_REQUIRED } from "./read/errors.ts";

export interface TroubleQuirk {
  of(error: { code: unknown; message: string; data: Fields }): Trouble | undefined;
  /** Sees each update first, and says whether it is an error that `takeHidden` will give. */
  hides?(update: Fields): boolean;
  /** The error of a turn that the agent ended with this reason, and not as an error. */
  takeHidden?(reason?: string): string | undefined;
  /** The error in which work with no prompt has ended, if this update tells of one. Its message may come later or never. */
  ofOwnWork?(update: Fields): Fields | undefined;
}

type Cause = Trouble["cause"];
const trouble = (cause: Cause | undefined): Trouble | undefined => cause && { cause };

function ofStatus(status: unknown): Cause | undefined {
  if (Number(status) === 429) return "limit";
  return [502, 503, 504, 529].includes(Number(status)) ? "unavailable" : undefined;
}

function ofWords(message: string, patterns: Partial<Record<Cause, RegExp>>): Cause | undefined {
  return (Object.keys(patterns) as Cause[]).find((cause) => patterns[cause]?.test(message));
}

/** The providers' own words, which agents for many providers pass on. */
const PROVIDERS = {
  contextFull: /maximum context length|prompt is too long|exceeds the maximum number of tokens/i,
  limit: /rate limit (reached|exceeded)|usage limit has been reached|exceeded your current quota/i,
  unavailable: /\boverloaded\b|^Connection error|^Cannot connect to API/i,
};

export const saysKeyIsRefused = (_code: unknown, message: string): boolean =>
  /^401 |^Incorrect API key provided|^invalid x-api-key/i.test(message);

export const claudeTrouble: TroubleQuirk = {
  of({ message, data }) {
    const cause =
      ofWords(message, {
        contextFull: /^Prompt is too long/,
        limit: /^Credit balance is too low|specified API usage limits/,
      }) ??
      ofWords(text(data.errorKind) ?? "", { limit: /^rate_limit$/, unavailable: /^(server_error|overloaded)$/ }) ??
      ofStatus(data.status);
    // Before it had the protocol's quota, only its sentence named the reset of a limit that a first request met.
    return cause === "limit" ? { cause, resetsAt: readClaudeReset(message) } : trouble(cause);
  },
  ofOwnWork({ _meta }) {
    const { is_error, origin, result, api_error_status } = fields(fields(_meta).sdkResult);
    if (!is_error || (fields(origin).kind ?? "human") === "human") return undefined;
    return {
      code: api_error_status === 401 ? SIGN_IN_REQUIRED : undefined,
      message: result,
      data: { status: api_error_status },
    };
  },
};

/** "…resets 3:46am (UTC)" is within a day, and a later time is written as "Jan 5, 3pm (UTC)". */
export function readClaudeReset(message: string, now = new Date()): number | undefined {
  const [, day, year, hour, minute = "00", half, zone] =
    /resets (?:(\w{3} \d+)(?:, (\d{4}))?(?:,| at) )?(\d+)(?::(\d\d))?([ap]m) \((.+?)\)/.exec(message) ?? [];
  if (zone !== new Intl.DateTimeFormat().resolvedOptions().timeZone) return undefined;
  const date = day ? `${day} ${year ?? now.getFullYear()}` : now.toDateString();
  const time = new Date(`${date} ${hour}:${minute} ${half}`);
  // It leaves out the seconds.
  if (!day && time.getTime() + 60_000 < now.getTime()) time.setDate(time.getDate() + 1);
  return time.getTime() || undefined;
}

const GEMINI_IS_FULL = "Gemini CLI did not send the request, since it would not fit the model's context.";

/** It uses the HTTP status as the code, and 500 for any error of its own. */
export const geminiTrouble: TroubleQuirk = {
  of({ code, message }) {
    if (message === GEMINI_IS_FULL) return { cause: "contextFull" };
    const words = { contextFull: PROVIDERS.contextFull, unavailable: /\bfetch failed\b/ };
    return trouble(ofStatus(code) ?? ofWords(message, words));
  },
  // It gives this reason for nothing else, not even for an answer that is cut off.
  takeHidden: (reason) => (reason === "max_tokens" ? GEMINI_IS_FULL : undefined),
};

export const opencodeTrouble: TroubleQuirk = {
  of: ({ message, data }) =>
    trouble(data.errorName === "ContextOverflowError" ? "contextFull" : ofWords(message, PROVIDERS)),
};

/** The status is its code for 429, and otherwise begins its message. */
export const qwenTrouble: TroubleQuirk = {
  of: ({ code, message }) =>
    trouble(ofStatus(code) ?? ofStatus(/^\d{3}(?= )/.exec(message)?.[0]) ?? ofWords(message, PROVIDERS)),
};

/** In a turn toward a goal, only its words tell of a limit. */
const CODEX_AT_LIMIT =
  /^(?:You.ve hit your usage limit|You hit your spend cap|Your workspace is out of credits|Quota exceeded)/;

/** For most errors it sets its thread's status, writes the error as a message, and ends the turn as `end_turn`. */
export function codexTrouble(): TroubleQuirk {
  let failure: { said?: string } | undefined;
  let hasJustFailed = false;
  let isActive = false;
  return {
    of({ code, message, data }) {
      // Its error has a reset only if its quota shows which limit was reached.
      if (code === QUOTA_EXCEEDED || data.codexErrorInfo === "usageLimitExceeded" || CODEX_AT_LIMIT.test(message))
        return { cause: "limit", resetsAt: readCodexReset(message) };
      const [, status] = /^(?:unexpected status|exceeded retry limit, last status:) (\d{3})/.exec(message) ?? [];
      const words = {
        contextFull: /^Codex ran out of room/,
        limit: /^rate limit exceeded/,
        unavailable: /^stream disconnected before completion|model is at capacity|experiencing high demand/,
      };
      return trouble(ofStatus(status) ?? ofWords(message, words));
    },
    hides(update) {
      const status = fields(fields(fields(update._meta).codex).threadStatus).type;
      hasJustFailed = isActive && status === "systemError";
      if (status) isActive = status === "active";
      if (status === "systemError" || status === "active") failure = status === "active" ? undefined : {};
      // Unlike the model's own words, the error has no id.
      if (!failure || update.sessionUpdate !== "agent_message_chunk" || update.messageId) return false;
      failure.said = readError({ message: text(fields(update.content).text)?.trim() }).message;
      return true;
    },
    // Of an expired sign-in it says no more than this. Any other error follows in words, which then take its place.
    ofOwnWork: () => (hasJustFailed ? { code: SIGN_IN_REQUIRED } : undefined),
    takeHidden(reason) {
      const said = reason === "end_turn" ? failure?.said : undefined;
      failure = undefined;
      return said;
    },
  };
}

/** "…try again at 1:05 PM." is today, and another day is written as "Jan 2nd, 2027 1:05 PM". Both are local time. */
export function readCodexReset(message: string, now = new Date()): number | undefined {
  const [, day, time] = /try again at (\w{3} \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const date = day?.replace(/(?<=\d)[a-z]{2},/, ",") ?? now.toDateString();
  return (time && Date.parse(`${date} ${time}`)) || undefined;
}
