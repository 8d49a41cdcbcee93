import type { Action } from "./action.ts";
import { escapeGlob, isWrapper } from "./decide.ts";
import { findMistake, type Rule } from "./rule.ts";

const MOST_RULES = 3;
/** After these, the next word is what really says what runs. */
const RUNS_NEXT = /^(run|run-script|exec|x|dlx|-m)$/;
const SUBCOMMAND = /^[a-z][\w:-]*$/i;
const PLAIN = /^[\w@%+:,./=-]+$/;
/** A rule allows any further arguments, and for these that means any file, host or process. */
const NEVER_NARROW =
  /(^|\/)(rm|rmdir|mv|cp|ln|dd|tee|chmod|chown|truncate|find|sed|curl|wget|ssh|scp|rsync|p?kill(all)?)$/;

/** The narrowest allow rules that would have answered a request, or none if that takes too many or too wide ones. */
export function suggestRules(unmatched: Action[]): Rule[] {
  const rules = unmatched.map(suggestRule);
  if (!rules.every((rule) => rule !== undefined) || rules.some(findMistake)) return [];
  const distinct = [...new Map(rules.map((rule) => [JSON.stringify(rule), rule])).values()];
  return distinct.length <= MOST_RULES ? distinct : [];
}

export function fileRule({ kind, file }: Extract<Action, { type: "file" }>): Rule {
  const path = file.relative === undefined ? escapeGlob(file.absolute) : `./${escapeGlob(file.relative)}`;
  return { effect: "allow", kind, path };
}

function suggestRule(action: Action): Rule | undefined {
  if (action.type === "file") return fileRule(action);
  if (action.type !== "command" || action.command.setsVariables) return undefined;
  const { words } = action.command;
  const [program = "", second = ""] = words;
  // `npm test -- a.ts` becomes `npm test`. A command without such a verb is kept whole.
  const length = RUNS_NEXT.test(second) ? 3 : SUBCOMMAND.test(second) ? 2 : words.length;
  const prefix = words.slice(0, length);
  const endsInOption = length === 3 && !SUBCOMMAND.test(prefix[2] ?? "");
  if (isWrapper(program) || NEVER_NARROW.test(program) || (RUNS_NEXT.test(second) && endsInOption)) return undefined;
  return prefix.every((word) => PLAIN.test(word ?? "")) ? { effect: "allow", command: prefix.join(" ") } : undefined;
}
