import { type Command, forEachChild, parse, type Redirect, type Redirection, type SyntaxNode } from "unbash";
import { onlyFilters, onlyPrints } from "./filters.ts";
import { EXIT_STATUS, hereDocumentText, isHarmless, isPlainText, knownText } from "./shell-words.ts";

/** A longer command line is not parsed, so no rule allows it. */
export const SHELL_LIMIT = 100_000;
/** In syntax nodes, of which one level of `$(…)` takes about six. */
const DEPTH_LIMIT = 120;
/** Past this many ways through a line's `cd`s, or this many of them in a row, the folder counts as unknown. */
const ROUTE_LIMIT = 8;

/** A word's text, or undefined if only the shell can know it: a variable, a glob, a substitution. */
export type ShellWord = string | undefined;

/** The argument of each `cd` that has taken effect, in order. An undefined one leads to an unknown folder. */
export type Route = ShellWord[];

export interface SimpleCommand {
  words: ShellWord[];
  /** Its words as they were written. */
  text: string;
  /** What its prefix sets. A variable such as `PATH` can change what the words run, and a harmless one cannot. */
  variables: "none" | "harmless" | "any";
  /** Its input comes from a pipe, a file or a text in the line. */
  isFed: boolean;
  /** It only filters its input or prints constant text: it names no file, writes nothing and runs nothing. */
  isInert: boolean;
  /** The ways to where it may run. There are several after a `cd` that may have failed. */
  routes: Route[];
  /** For a plain `cd`, the ways to where it leads. */
  leadsTo?: Route[] | undefined;
}

export interface ShellParts {
  commands: SimpleCommand[];
  redirections: { kind: "read" | "edit"; path: string; routes: Route[] }[];
  /** False if the line may do something that is not listed above. */
  understood: boolean;
  /** False if the line may run a command that is not listed. A loop is not understood, but it hides none. */
  listsEveryCommand: boolean;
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
/** Syntax that only decides whether, and how often, the commands within it run. */
const CONTROL_FLOW = new Set<SyntaxNode["type"]>(["If", "Elif", "For", "While", "Case", "CaseItem"]);
const SHELL = /^(\/(usr\/)?bin\/)?(ba|z|da)?sh$/;
const CHANGES_FOLDER = new Set<ShellWord>(["cd", "pushd", "popd"]);
/** cmd.exe and PowerShell quote differently, so on Windows only what every shell reads alike is understood. */
const READS_ALIKE = /^[\w ./:=-]+( (&&|\|\|?) [\w ./:=-]+)*$/;

/** What holds for a node because of where it stands. */
interface Scope {
  parts: ShellParts;
  script: string;
  depth: number;
  routes: Route[];
  isFed: boolean;
  /** Nothing here is inert: its output becomes words that no deny rule can see, or its names are not POSIX's. */
  isStrict: boolean;
}

/** The ways to where the shell may be once a node has succeeded, and once it has failed. */
interface After {
  success: Route[];
  failure: Route[];
}

/** Lists every command and redirection of a shell line, in pipelines, lists and substitutions too. */
export function parseShell(line: string, windows = false): ShellParts {
  const understood = line.length <= SHELL_LIMIT && (!windows || READS_ALIKE.test(line));
  const parts: ShellParts = { commands: [], redirections: [], understood, listsEveryCommand: understood };
  if (line.length > SHELL_LIMIT) return parts;
  visit(parse(line), { parts, script: line, depth: 0, routes: [[]], isFed: false, isStrict: windows });
  return parts;
}

function visit(node: SyntaxNode, outer: Scope): After {
  const scope = { ...outer, depth: outer.depth + 1 };
  const { parts, routes } = scope;
  if (outer.depth > DEPTH_LIMIT || !isTransparent(node)) {
    parts.understood = false;
    parts.listsEveryCommand &&= outer.depth <= DEPTH_LIMIT && CONTROL_FLOW.has(node.type);
  }
  if (outer.depth > DEPTH_LIMIT) return either(routes);
  switch (node.type) {
    case "Script":
    case "CompoundList":
      return node.commands.reduce(
        ({ success, failure }, next) => visit(next, { ...scope, routes: union(success, failure) }),
        either(routes),
      );
    case "Statement": {
      const after = visit(node.command, scope);
      // Of `cd a && b &`, zsh runs only `b` in the background.
      return node.background ? either(union(routes, after.success, after.failure)) : after;
    }
    case "AndOr":
      return node.commands.reduce(({ success, failure }, next, index): After => {
        const isOr = node.operators[index - 1] === "||";
        const after = visit(next, { ...scope, routes: isOr ? failure : success });
        return {
          success: union(after.success, isOr ? success : []),
          failure: union(after.failure, isOr || index === 0 ? [] : failure),
        };
      }, either(routes));
    case "Pipeline": {
      const last = node.commands
        .map((each, index) => visit(each, { ...scope, isFed: scope.isFed || index > 0 }))
        .at(-1);
      // zsh runs the last command of a pipeline in the shell itself, and bash does not.
      return either(union(routes, last?.success ?? [], last?.failure ?? []));
    }
    case "BraceGroup":
      return visit(node.body, scope);
    case "Redirected":
      for (const redirection of node.redirects) visit(redirection, scope);
      return visit(node.command, { ...scope, isFed: scope.isFed || node.redirects.some(feeds) });
    case "Command":
      return addCommand(node, scope);
    case "Redirect":
      addRedirection(node, scope);
      break;
    case "CommandExpansion":
    case "ProcessSubstitution":
      Object.assign(scope, { isStrict: true, isFed: true });
  }
  forEachChild(node, (child) => void visit(child, scope));
  return either(routes);
}

function either(routes: Route[]): After {
  return { success: routes, failure: routes };
}

function union(...lists: Route[][]): Route[] {
  const routes = [...new Set(lists.flat())];
  return routes.length > ROUTE_LIMIT || routes.some(({ length }) => length > ROUTE_LIMIT) ? [[undefined]] : routes;
}

function isTransparent(node: SyntaxNode): boolean {
  switch (node.type) {
    case "Script":
      return !node.errors?.length;
    case "Assignment":
      return !node.index;
    case "ParameterExpansion":
      // `${x@P}`, `${!x}` and `${x[…]}` can run code that a variable holds.
      return EXIT_STATUS.test(node.text) || (!node.operation && !node.prefix && !node.index);
    case "CommandExpansion":
    case "ProcessSubstitution":
      // `${ cd x; }` runs in the shell itself.
      return node.script !== undefined && !node.text.startsWith("${");
    default:
      return TRANSPARENT.has(node.type);
  }
}

function addCommand(node: Command, scope: Scope): After {
  const { name, prefix, args, redirects } = node;
  const { parts, routes, isStrict } = scope;
  const assignments = prefix.filter((each) => each.type === "Assignment");
  const setsVariables = assignments.length > 0;
  const written = name ? [name, ...args] : [];
  const texts = new Map<SyntaxNode, ShellWord>(
    args.map((word) => [word, word.type === "Word" && !isStrict ? hereDocumentText(word, scope.script) : undefined]),
  );
  const words = written.map((word) => texts.get(word) ?? (word.type === "Word" ? knownText(word) : undefined));
  const [program, first, script] = words;
  if (name ? program === undefined : setsVariables) parts.understood = false;

  const isFed = scope.isFed || redirects.some(feeds);
  const isPlain =
    !isStrict &&
    !setsVariables &&
    written.every((word) => word.type === "Word" && isPlainText(word)) &&
    redirects.every((each) => each.type === "Redirect" || (each.type === "HereDoc" && each.delimiter?.quoted));
  const target =
    program === "cd" && words.length === 2 && !setsVariables && /^[^+=-]/.test(first ?? "") ? first : undefined;
  const moved = CHANGES_FOLDER.has(program) ? union(routes.map((route) => [...route, target])) : undefined;
  const wrapsScript = words.length === 3 && SHELL.test(program ?? "") && (first === "-c" || first === "-lc");
  if (wrapsScript && script !== undefined) visit(parse(script), { ...scope, script, isFed });
  if (name && (!wrapsScript || script === undefined || setsVariables)) {
    const text = written.map((word) => word.text).join(" ");
    const isInert = isPlain && (onlyPrints(words) || (isFed && onlyFilters(words)));
    const variables = setsVariables ? (assignments.every(isHarmless) ? "harmless" : "any") : "none";
    parts.commands.push({ words, text, variables, isFed, isInert, routes, leadsTo: isPlain ? moved : undefined });
  }
  forEachChild(node, (child) => void (texts.get(child) === undefined && visit(child, scope)));
  // `cd -P`, and a `cd` that prints to a closed output, can fail after they have moved.
  return {
    success: moved ?? routes,
    failure: moved && (target === undefined || redirects.length > 0) ? union(routes, moved) : routes,
  };
}

function feeds(redirection: Redirection): boolean {
  return redirection.operator.startsWith("<") && (redirection as Redirect).target?.text !== "/dev/null";
}

function addRedirection({ operator, target }: Redirect, { parts, routes }: Scope): void {
  const path = target && knownText(target);
  if (path === undefined) parts.understood = false;
  else if (path === "/dev/null" || (operator.endsWith("&") && /^(\d+|-)$/.test(path))) return;
  else parts.redirections.push({ kind: operator === "<" ? "read" : "edit", path, routes });
}
