import { andMore } from "../and-more.ts";
import { shorten } from "../transcript/excerpts.ts";
import type { Action } from "./action.ts";
import { coversVariables, type Decision, uncoveredWords } from "./decide.ts";
import { visible } from "./details.ts";
import { describeSubject, type Rule } from "./rule.ts";

const MOST_PARTS = 3;
const LONGEST_PART = 60;

/** Why the person is asked although they have a rule that comes close. Code stands between backticks. */
export function whyAsked({ rules, unmatched, near }: Decision<{ rule: Rule }>): string | undefined {
  const [against] = rules.filter(({ rule }) => rule.effect !== "allow");
  if (against) return visible(`Asked because of your ${against.rule.effect} rule for ${subjectOf(against.rule)}.`);
  if (near.length === 0) return undefined;
  const nearRules = near.map(({ rule }) => rule);
  const parts = [...new Set(unmatched.slice(0, MOST_PARTS).map((action) => describePart(action, nearRules)))];
  if (unmatched.length > MOST_PARTS) parts.push(andMore(unmatched.length - MOST_PARTS));
  return visible(`No rule covers ${parts.join(", ")}.`);
}

function describePart(action: Action, near: Rule[]): string {
  if (action.type === "file") {
    const { relative, absolute } = action.file;
    return subjectOf({ effect: "allow", kind: action.kind, path: relative ?? absolute });
  }
  if (action.type === "unknown" && action.kind === "execute")
    return action.isOutside ? "a folder outside the session's" : "what only the shell can work out here";
  if (action.type !== "command") return "the rest of this call";
  const { text, isFed } = action.command;
  const rule = near.find((each) => uncoveredWords(each, action));
  if (!rule) return code(text);
  const start = code(rule.command ?? "");
  const words = uncoveredWords(rule, action) ?? [];
  if (!coversVariables(rule, action.command)) return `the variables before ${start}`;
  if (words.length === 0) return `${start} ${isFed ? "with this input" : "in another folder"}`;
  return words.includes(undefined) ? code(text) : `${code(words.join(" "))} after ${start}`;
}

function subjectOf({ command, path, ...rule }: Rule): string {
  return describeSubject({ ...rule, command: command && brief(command), path: path && brief(path) });
}

function code(text: string): string {
  return `\`${brief(text)}\``;
}

function brief(text: string): string {
  return shorten(text.replace(/\s+/g, " ").replaceAll("`", "'"), LONGEST_PART);
}
