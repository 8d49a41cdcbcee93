import type { Action } from "./action.ts";
import { allows, escapeGlob } from "./decide.ts";
import { describeSubject, findMistake, type Rule } from "./rule.ts";

const MOST_RULES = 3;
const LONGEST_SUBJECT = 40;
/** A line that the list of rules can show whole, and as it is. */
const SHOWABLE = /^[^\p{C}\p{Zl}\p{Zp}`]{1,200}$/u;

/**
 * After these, a name only says what to look at or to test. An option is another matter, even here: `git diff --output`
 * overwrites a file, and `pytest --basetemp` empties a folder.
 */
const TAKES_NAMES = [
  ...["npm", "pnpm", "yarn", "bun"].flatMap((tool) => [`${tool} test`, `${tool} run test`]),
  ...["status", "diff", "log", "show", "blame"].map((verb) => `git ${verb}`),
  ...["npx vitest run", "npx jest", "pytest", "python -m pytest", "python3 -m pytest"],
  ...["go test", "go vet", "cargo test", "ls"],
].map((command): Rule => ({ effect: "allow", command, match: "names" }));

/** Allow rules that together would have answered a request. */
export interface RuleOffer {
  /** Such as "Always allow `npm test` here". */
  label: string;
  rules: Rule[];
}

/** What a card can offer, the narrowest first. None covers more harm than the request itself. */
export function offerRules(unmatched: Action[], runsCommand: boolean): RuleOffer[] {
  const line = unmatched[0]?.line;
  const isExact = line !== undefined && SHOWABLE.test(line) && unmatched.every((action) => action.line === line);
  const wider = widerRules(unmatched, runsCommand);
  const exact: Rule[] =
    isExact && wider[0]?.command !== line ? [{ effect: "allow", command: line, match: "exact" }] : [];
  return [exact, wider]
    .filter((rules) => rules.length > 0)
    .map((rules) => ({ label: `Always allow ${rules.map(nameOnCard).join(" and ")} here`, rules }));
}

export function fileRule({ kind, file }: Extract<Action, { type: "file" }>): Rule {
  const path = file.relative === undefined ? escapeGlob(file.absolute) : `./${escapeGlob(file.relative)}`;
  return { effect: "allow", kind, path };
}

/** The card shows the command already, and has no room for a long one twice. */
function nameOnCard(rule: Rule): string {
  const subject = describeSubject(rule);
  return rule.match === "exact" && subject.length > LONGEST_SUBJECT ? "exactly this command" : subject;
}

function widerRules(actions: Action[], runsCommand: boolean): Rule[] {
  // A command that appends to a file is no reason to allow every edit of it.
  const rules = actions.map((action) =>
    action.type === "file" && !runsCommand ? fileRule(action) : TAKES_NAMES.find((rule) => allows(rule, action)),
  );
  if (!rules.every((rule) => rule !== undefined) || rules.some(findMistake)) return [];
  const distinct = [...new Map(rules.map((rule) => [JSON.stringify(rule), rule])).values()];
  return distinct.length <= MOST_RULES ? distinct : [];
}
