import picomatch from "picomatch/posix.js";
import type { ToolKind } from "../thread/entries.ts";
import type { Action, FileName, PathPair } from "./action.ts";
import { checkerOf, isUsualArgument, withoutRun } from "./checkers.ts";
import { exactWords, prefixWords, type Rule } from "./rule.ts";
import type { ShellWord, SimpleCommand } from "./shell.ts";

export interface Decision<R> {
  effect: Rule["effect"];
  /** The rules that decided. */
  rules: R[];
  /** The actions for which an allow rule is all that is missing. */
  unmatched: Action[];
  /** The allow rules that match another of the actions, or the first words of an unmatched one. */
  near: R[];
}

/** Programs that run the command that follows their own options. */
const WRAPPERS = /^(sudo|doas|env|command|builtin|exec|eval|nohup|nice|time|timeout|xargs|stdbuf|setsid)$/;
const ALSO_COVERS: Partial<Record<ToolKind, ToolKind[]>> = { edit: ["delete", "move"], read: ["search"] };

/**
 * Deny wins over ask, and ask over allow. An allow rule is read narrowly and the other two widely, so that doubt
 * always ends in asking.
 */
export function decide<R extends { rule: Rule }>(rules: R[], actions: Action[]): Decision<R> {
  const against = rules.filter(({ rule }) => rule.effect !== "allow");
  const denial = against.find(
    ({ rule }) => rule.effect === "deny" && actions.some((a) => restricts(rule, a) === "yes"),
  );
  if (denial) return { effect: "deny", rules: [denial], unmatched: [], near: [] };
  const doubts = against.filter(({ rule }) => actions.some((action) => restricts(rule, action) !== "no"));
  if (doubts.length > 0) return { effect: "ask", rules: doubts, unmatched: [], near: [] };

  const runsMore = actions.some((action) => action.type === "command" && !action.isIncidental);
  const needed = actions.filter((action) =>
    action.type === "command" ? !(action.isIncidental && runsMore) : action.type !== "argument",
  );
  const permits = rules.filter(({ rule }) => rule.effect === "allow");
  const allowing = needed.map((action) => permits.find(({ rule }) => allows(rule, action)));
  const unmatched = needed.filter((_, index) => !allowing[index]);
  if (needed.length > 0 && unmatched.length === 0)
    return { effect: "allow", rules: [...new Set(allowing as R[])], unmatched, near: [] };
  const near = permits.filter(
    (each) => allowing.includes(each) || unmatched.some((action) => uncoveredWords(each.rule, action)),
  );
  return { effect: "ask", rules: [], unmatched, near };
}

/** If a command starts with a rule's words, those of the rest that the rule does not let follow. */
export function uncoveredWords({ command, match }: Rule, action: Action): ShellWord[] | undefined {
  if (command === undefined || action.type !== "command") return undefined;
  const { words: written, text } = action.command;
  const first = match === "exact" ? exactWords(command) : prefixWords(command);
  const words = !match && first?.[1] === "test" ? withoutRun(written) : written;
  if (!first?.every((word, index) => word === words[index])) return undefined;
  const rest = words.slice(first.length);
  if (match) return rest.filter((word) => match === "exact" || !isName(word));
  const checker = checkerOf(first);
  return checker === undefined ? [] : rest.filter((word) => !isUsualArgument(checker, word, text));
}

export function coversVariables({ match }: Rule, { variables }: SimpleCommand): boolean {
  return variables === "none" || (variables === "harmless" && match !== "exact");
}

export function allows(rule: Rule, action: Action): boolean {
  const { kind, path, command, match } = rule;
  if (match === "exact" && action.line === command) return true;
  if (action.type === "unknown" || (kind !== undefined && kind !== action.kind)) return false;
  if (command !== undefined) {
    if (action.type !== "command" || !coversVariables(rule, action.command)) return false;
    return (match !== "exact" || action.standsAlone) && uncoveredWords(rule, action)?.length === 0;
  }
  if (action.type !== "file") return path === undefined;
  if (path === undefined) return action.file.relative !== undefined;
  return matchesPath(path, action.file, false);
}

type Match = "yes" | "maybe" | "no";

function restricts({ kind, path, command }: Rule, action: Action): Match {
  if (action.type === "argument") return path !== undefined && touches(path, action.file) ? "maybe" : "no";
  if (!coversKind(kind, action.kind)) return "no";
  if (path !== undefined) return action.type === "file" && touches(path, action.file) ? "yes" : "no";
  if (command === undefined) return "yes";
  if (action.type !== "command") return "no";
  const { words } = action.command;
  const starts = isWrapper(words[0]) ? words.map((_, index) => index) : [0];
  const matches = starts.map((start) => resembles(words, start, command));
  return matches.includes("yes") ? "yes" : matches.includes("maybe") ? "maybe" : "no";
}

/** A file, test or revision inside the folder. Not an option, a variable's value, or a file of further arguments. */
function isName(word: ShellWord = ""): boolean {
  return (
    word === "--" || (/^[\p{L}\p{N}_.][\p{L}\p{M}\p{N}_./:~ -]*$/u.test(word) && !/(^|\/)\.\.(\/|$)|^\w:/.test(word))
  );
}

/** `/bin/git push` is `git push`. `git -C repo push` and `git $VERB` may be. */
function resembles(words: ShellWord[], start: number, prefix: string): Match {
  const program = words[start];
  const [wanted, ...rest] = prefixWords(prefix) ?? [];
  if (program === undefined) return "maybe";
  if (programName(program) !== programName(wanted)) return "no";
  const differs = rest.findIndex((word, index) => word !== words[start + 1 + index]);
  if (differs === -1) return "yes";
  if (rest.every((word) => words.includes(word))) return "maybe";
  const isOtherVerb = [rest[differs], words[start + 1 + differs]].every((word) => word?.startsWith("-") === false);
  return words.includes(undefined) && !isOtherVerb ? "maybe" : "no";
}

function isWrapper(program: ShellWord): boolean {
  return WRAPPERS.test(programName(program) ?? "");
}

function programName(word: ShellWord): ShellWord {
  return word?.slice(word.lastIndexOf("/") + 1);
}

function touches(pattern: string, file: FileName): boolean {
  return matchesPath(pattern, file, true) || matchesPath(pattern, file.asWritten, true);
}

/** As in .gitignore: a pattern without a slash matches at any depth, and a folder covers what is in it. */
function matchesPath(pattern: string, { absolute, relative, original }: PathPair, widely: boolean): boolean {
  const bare = pattern.replace(/(.)\/+$/, "$1");
  const glob = bare === "." ? "**" : bare.includes("/") ? bare : `**/${bare}`;
  const isAbsolute = /^([a-z]:)?\//i.test(glob);
  const path = isAbsolute ? absolute : (relative ?? (widely && glob.startsWith("**/") ? absolute : undefined));
  if (path === undefined) return false;
  const options = { dot: true, nonegate: true, nocase: widely || /^[a-z]:/i.test(absolute) };
  const matches = picomatch([glob, `${glob.replace(/\/$/, "")}/**`], options);
  return matches(path || ".") || (isAbsolute && original !== undefined && matches(original));
}

/**
 * Whether an agent's standing permission for what a request does could cover something that this rule is against. How
 * far such a permission goes is the agent's secret, so it is taken to cover the same programs, or the same use of any file.
 */
export function overlaps({ kind, path, command }: Rule, action: Action): boolean {
  if (action.kind === "switch_mode") return true;
  if (command !== undefined) {
    if (action.type !== "command") return action.type === "unknown" && action.kind === "execute";
    const { words } = action.command;
    return isWrapper(words[0]) || programName(words[0]) === programName(prefixWords(command)?.[0]);
  }
  if (path !== undefined && action.kind === "execute") return true;
  if (path !== undefined && action.type === "tool") return false;
  return coversKind(kind, action.kind);
}

function coversKind(ruled: ToolKind | undefined, kind: ToolKind): boolean {
  return ruled === undefined || ruled === kind || (ALSO_COVERS[ruled]?.includes(kind) ?? false);
}

export function escapeGlob(path: string): string {
  return path.replace(/[\\*?[\]{}()!+@|^$"]/g, "\\$&");
}
