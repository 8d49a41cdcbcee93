import { homedir } from "node:os";
import { basename, sep } from "node:path";

type Lookup = (name: string) => PromiseLike<string | undefined> | string | undefined;

export interface VariableScope {
  /** The value of `${workspaceFolder}`. */
  folder: string;
  /** What answers `${KIND:NAME}`, by kind, such as `secret` or `input`. `env` is built in. */
  lookups?: Readonly<Record<string, Lookup>>;
  /** Gets the inside of any other `${…}`. */
  other?: Lookup;
}

/** A `${KIND:NAME}` that has no value. */
export class MissingVariable extends Error {
  constructor(
    readonly kind: string,
    readonly variable: string,
  ) {
    super(`\${${kind}:${variable}} has no value.`);
  }
}

/**
 * Expands a leading `~`, `${workspaceFolder}`, `${env:NAME}` and each kind in `scope.lookups`.
 * As in VS Code, an unset `${env:NAME}` is empty, and an unknown variable stays as written, for it may be a shell's.
 * What a variable stands for is never expanded again.
 */
export async function expandVariables(text: string, scope: VariableScope): Promise<string> {
  const home = /^~($|[\\/])/.test(text);
  let result = home ? homedir() : "";
  // Splitting on a group leaves the variables at the odd places.
  for (const [index, part] of (home ? text.slice(1) : text).split(/(\$\{[^${}]+\})/).entries()) {
    result += index % 2 ? ((await lookUp(part.slice(2, -1), scope)) ?? part) : part;
  }
  return result;
}

/** Expands each value, one after another, since a lookup may ask the person. */
export async function expandValues(
  values: Readonly<Record<string, string>>,
  scope: VariableScope,
): Promise<Record<string, string>> {
  const entries: [string, string][] = [];
  for (const [name, value] of Object.entries(values)) entries.push([name, await expandVariables(value, scope)]);
  return Object.fromEntries(entries);
}

async function lookUp(variable: string, { folder, lookups = {}, other }: VariableScope): Promise<string | undefined> {
  if (variable === "workspaceFolder") return folder;
  if (variable === "workspaceFolderBasename") return basename(folder);
  if (variable === "userHome") return homedir();
  if (variable === "pathSeparator" || variable === "/") return sep;

  const [, kind = "", name = ""] = /^(\w+):(.+)$/.exec(variable) ?? [];
  if (!Object.hasOwn(lookups, kind)) return kind === "env" ? (process.env[name] ?? "") : other?.(variable);
  const value = await lookups[kind]?.(name);
  if (value === undefined) throw new MissingVariable(kind, name);
  return value;
}
