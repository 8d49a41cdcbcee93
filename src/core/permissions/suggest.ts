import { commandLine } from "../command-line.ts";
import type { Action } from "./action.ts";
import { checkerOf } from "./checkers.ts";
import { allows, escapeGlob } from "./decide.ts";
import { describeSubject, findMistake, prefixWords, type Rule } from "./rule.ts";

const MOST_RULES = 3;
const LONGEST_SUBJECT = 40;
/** How many of a command's first words the person can choose to allow, the narrowest first. */
const WORD_COUNTS = [4, 3, 2, 1];
/** A line that the list of rules can show whole, and as it is. */
const SHOWABLE = /^[^\p{C}\p{Zl}\p{Zp}`]{1,200}$/u;

/** After these, a name only says what to look at. An option is another matter: `git diff --output` overwrites a file. */
const TAKES_NAMES = [...["status", "diff", "log", "show", "blame"].map((verb) => `git ${verb}`), "ls"].map(
  (command): Rule => ({ effect: "allow", command, match: "names" }),
);

/** Allow rules that together would have answered a request. */
export interface RuleOffer {
  /** Such as "Always allow `npm test` with usual arguments here". */
  label: string;
  rules: Rule[];
  /** It is the one that we put forward. The others show only when the person asks for them. */
  leads: boolean;
}

/** What a card can offer. The one that leads is wide only for what tests, compiles, lints or looks. */
export function offerRules(unmatched: Action[], runsCommand: boolean): RuleOffer[] {
  const usual = (action: Action): Rule | undefined => usualRule(action, runsCommand);
  const forEach = (ruleFor: (action: Action) => Rule | undefined): Rule[] => covering(unmatched, ruleFor);
  // The rest of a longer line can be what makes one of its commands safe, so it is not taken apart.
  const [exact = []] = [
    unmatched.length === 1 ? forEach(exactRule) : [],
    forEach(({ line }) => (line === undefined ? undefined : { effect: "allow", command: line, match: "exact" })),
  ].filter(({ length }) => length > 0);
  const safe = [forEach(usual), exact].filter(({ length }) => length > 0);
  const wide = WORD_COUNTS.map((count) => forEach((action) => usual(action) ?? firstWordsRule(action, count)));
  const distinct = new Map([...safe, ...wide].map((rules) => [JSON.stringify(rules), rules]));
  return [...distinct.values()]
    .filter(({ length }) => length > 0)
    .map((rules, index) => ({ label: labelOf(rules), rules, leads: index === 0 && safe.length > 0 }));
}

export function fileRule({ kind, file }: Extract<Action, { type: "file" }>): Rule {
  const path = file.relative === undefined ? escapeGlob(file.absolute) : `./${escapeGlob(file.relative)}`;
  return { effect: "allow", kind, path };
}

/** A rule for each action, or none if one is missing or they are too many. */
function covering(actions: Action[], ruleFor: (action: Action) => Rule | undefined): Rule[] {
  const rules = new Map<string, Rule>();
  for (const action of actions) {
    const rule = ruleFor(action);
    if (!rule || !SHOWABLE.test(rule.command ?? "-") || findMistake(rule)) return [];
    if (rule.command !== undefined && !allows(rule, action)) return [];
    if (rules.set(JSON.stringify(rule), rule).size > MOST_RULES) return [];
  }
  return [...rules.values()];
}

function usualRule(action: Action, runsCommand: boolean): Rule | undefined {
  // A command that appends to a file is no reason to allow every edit of it.
  if (action.type === "file") return runsCommand ? undefined : fileRule(action);
  const command = action.type === "command" ? checkerOf(action.command.words) : undefined;
  const rules: Rule[] = command === undefined ? TAKES_NAMES : [{ effect: "allow", command }];
  return rules.find((rule) => allows(rule, action));
}

function exactRule(action: Action): Rule | undefined {
  return action.type === "command" ? { effect: "allow", command: action.command.text, match: "exact" } : undefined;
}

function firstWordsRule(action: Action, count: number): Rule | undefined {
  const words = action.type === "command" ? action.command.words.slice(0, count) : [];
  const isShort = words.every((word): word is string => word !== undefined && /^\S{1,40}$/.test(word));
  return isShort && words.length > 0 ? { effect: "allow", command: commandLine(words) } : undefined;
}

function labelOf(rules: Rule[]): string {
  const widthOf = ({ command, match }: Rule): string | undefined =>
    command === undefined || match ? undefined : checkerOf(prefixWords(command) ?? []) ? "usual" : "any";
  const wide = ["usual", "any"].flatMap((width) => {
    const subjects = rules.filter((rule) => widthOf(rule) === width).map(describeSubject);
    return subjects.length > 0 ? `${subjects.join(" and ")} with ${width} arguments` : [];
  });
  const names = [...rules.filter((rule) => !widthOf(rule)).map(nameOnCard), ...wide];
  return `Always allow ${names.join(wide.length > 0 ? ", and " : " and ")} here`;
}

/** The card shows the command already, and has no room for a long one twice. */
function nameOnCard(rule: Rule): string {
  const subject = describeSubject(rule);
  return rule.match === "exact" && subject.length > LONGEST_SUBJECT ? "exactly this command" : subject;
}
