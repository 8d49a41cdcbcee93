import { type Command, forEachChild, parse, type Redirect, type SyntaxNode, type Word, type WordPart } from "unbash";

/** A longer command line is not parsed, so no rule allows it. */
export const SHELL_LIMIT = 100_000;
/** In syntax nodes, of which one level of `$(…)` takes about six. */
const DEPTH_LIMIT = 120;

/** A word's text, or undefined if only the shell can know it: a variable, a glob, a substitution. */
export type ShellWord = string | undefined;

export interface SimpleCommand {
  words: ShellWord[];
  /** Has a prefix such as `PATH=…`, which can change what the words run. */
  setsVariables: boolean;
}

export interface ShellParts {
  commands: SimpleCommand[];
  redirections: { kind: "read" | "edit"; path: string }[];
  /** False if the line may do something that is not listed above. */
  understood: boolean;
}

/** Syntax that runs nothing of its own. All else, such as a loop, a function or arithmetic, is not understood. */
const TRANSPARENT = new Set<SyntaxNode["type"]>([
  "Script",
  "Statement",
  "AndOr",
  "Pipeline",
  "Time",
  "Negation",
  "Subshell",
  "BraceGroup",
  "CompoundList",
  "Redirected",
  "Command",
  "Assignment",
  "Redirect",
  "FileDescriptor",
  "HereString",
  "HereDoc",
  "HereDocDelimiter",
  "HereDocBody",
  "Word",
  "Literal",
  "SingleQuoted",
  "DoubleQuoted",
  "AnsiCQuoted",
  "Glob",
  "BraceExpansion",
  "SimpleExpansion",
  "ParameterExpansion",
  "CommandExpansion",
  "ProcessSubstitution",
]);
const SHELL = /^(\/(usr\/)?bin\/)?(ba|z|da)?sh$/;
const CHANGES_FOLDER = new Set<ShellWord>(["cd", "pushd", "popd"]);
/** cmd.exe and PowerShell quote differently, so on Windows only what every shell reads alike is understood. */
const READS_ALIKE = /^[\w ./:=-]+( (&&|\|\|?) [\w ./:=-]+)*$/;

/** Lists every command and redirection of a shell line, in pipelines, lists and substitutions too. */
export function parseShell(line: string, windows = false): ShellParts {
  const parts: ShellParts = { commands: [], redirections: [], understood: !windows || READS_ALIKE.test(line) };
  if (line.length > SHELL_LIMIT) return { ...parts, understood: false };
  visit(parse(line), parts, 0);
  const moves = parts.commands.some(({ words }) => CHANGES_FOLDER.has(words[0]));
  if (moves && parts.redirections.some(({ path }) => !path.startsWith("/"))) parts.understood = false;
  return parts;
}

function visit(node: SyntaxNode, parts: ShellParts, depth: number): void {
  if (depth > DEPTH_LIMIT || !isTransparent(node)) parts.understood = false;
  if (depth > DEPTH_LIMIT) return;
  if (node.type === "Command") addCommand(node, parts, depth);
  if (node.type === "Redirect") addRedirection(node, parts);
  forEachChild(node, (child) => visit(child, parts, depth + 1));
}

function isTransparent(node: SyntaxNode): boolean {
  switch (node.type) {
    case "Script":
      return !node.errors?.length;
    case "Assignment":
      return !node.index;
    case "ParameterExpansion":
      // `${x@P}`, `${!x}` and `${x[…]}` can run code that a variable holds.
      return !node.operation && !node.prefix && !node.index;
    case "CommandExpansion":
    case "ProcessSubstitution":
      return node.script !== undefined;
    default:
      return TRANSPARENT.has(node.type);
  }
}

function addCommand({ name, prefix, args }: Command, parts: ShellParts, depth: number): void {
  const setsVariables = prefix.some(({ type }) => type === "Assignment");
  if (!name) {
    if (setsVariables) parts.understood = false;
    return;
  }
  const words = [name, ...args].map((word) => (word.type === "Word" ? knownText(word) : undefined));
  const [program, flag, script] = words;
  if (program === undefined) parts.understood = false;
  const wrapsScript = words.length === 3 && SHELL.test(program ?? "") && (flag === "-c" || flag === "-lc");
  if (wrapsScript && script !== undefined) visit(parse(script), parts, depth + 1);
  if (!wrapsScript || script === undefined || setsVariables) parts.commands.push({ words, setsVariables });
}

function addRedirection({ operator, target }: Redirect, parts: ShellParts): void {
  const path = target && knownText(target);
  if (path === undefined) parts.understood = false;
  else if (path === "/dev/null" || (operator.endsWith("&") && /^(\d+|-)$/.test(path))) return;
  else parts.redirections.push({ kind: operator === "<" ? "read" : "edit", path });
}

function knownText({ text, value, parts = [] }: Word): ShellWord {
  return text.startsWith("~") || !parts.every(isConstant) ? undefined : value;
}

function isConstant(part: WordPart): boolean {
  return part.type === "DoubleQuoted"
    ? part.parts.every(isConstant)
    : part.type === "Literal" || part.type === "SingleQuoted";
}
