import { shorten } from "../../core/transcript/excerpts.ts";
import { type Call, counted } from "./call.ts";
import type { NamedSymbol, Spot } from "./workbench.ts";

const HOVER_LENGTH = 4000;
/** How many places that have the name are tried, since the first may be in a comment. */
const MOST_TRIES = 20;
const NO_SERVER = "The editor may have no extension for this language, or its server may still be starting.";

export interface Target {
  path: string;
  symbol: string;
  line?: number | undefined;
}

export async function definition(call: Call, target: Target): Promise<string> {
  const found = await atFirst(await locate(call, target), (spot) => call.services.workbench.language.definitions(spot));
  return found ? (await call.rows(found)).join("\n") : nothing("a definition", target);
}

export async function references(call: Call, target: Target): Promise<string> {
  const spots = await locate(call, target);
  const found = await atFirst(spots, (spot) => call.services.workbench.language.references(spot));
  if (!found) return nothing("references", target);
  const files = new Set(found.map(({ path }) => path));
  const heading = `${counted(found.length, "reference")} in ${counted(files.size, "file")}.`;
  return [heading, ...(await call.rows(found)), ...(await caution(call, spots[0]))].join("\n");
}

export async function hover(call: Call, target: Target): Promise<string> {
  for (const spot of await locate(call, target)) {
    const text = await call.services.workbench.language.hover(spot);
    if (!text) continue;
    const cut = text.length > HOVER_LENGTH ? [`[Cut: ${text.length - HOVER_LENGTH} more characters.]`] : [];
    return [...(await call.rows([spot])), shorten(text, HOVER_LENGTH), ...cut].join("\n");
  }
  return nothing("a description", target);
}

export async function symbols(
  call: Call,
  { path, query }: { path?: string | undefined; query?: string | undefined },
): Promise<string> {
  const { workbench, session } = call.services;
  const say = ({ kind, name, depth }: NamedSymbol, text: string): string =>
    `${"  ".repeat(depth)}${kind} ${shorten(name, 100)}: ${text}`;
  if (path) {
    const outline = await workbench.language.outline(await call.admit(path));
    if (outline.length === 0) return `The editor gave no outline of ${path}. ${NO_SERVER}`;
    const matching = outline.filter(({ name }) => name.toLowerCase().includes(query?.toLowerCase() ?? ""));
    return (await call.rows(matching, say)).join("\n") || `No symbol of ${path} has "${query}" in its name.`;
  }
  if (!query) throw new Error("Give `path` for a file's outline, or `query` to search the workspace.");
  if (!(await workbench.covers(session.cwd)))
    throw new Error("This session's folder is outside the editor's workspace, so it cannot be searched. Give `path`.");
  await call.refresh();
  const found: NamedSymbol[] = [];
  const isOurs = new Map<string, boolean>();
  for (const symbol of await workbench.language.searchSymbols(query)) {
    if (!isOurs.has(symbol.path)) isOurs.set(symbol.path, (await call.access(symbol.path)) !== "outside");
    if (isOurs.get(symbol.path)) found.push(symbol);
  }
  const none = `The editor found no symbol "${query}". It searches only languages of which a file has been opened: ask for the outline of one, then try again.`;
  return (await call.rows(found, say)).join("\n") || none;
}

/** The places in the file that have the symbol's name, a declaration first. Of `a.b`, it is `b` that is meant. */
export async function locate(call: Call, { path: given, symbol, line }: Target): Promise<Spot[]> {
  const { workbench } = call.services;
  const path = await call.admit(given);
  await call.refresh();
  const name = symbol.trim().replace(/\(\)$/, "");
  const last = name.split(/\.|::|->/).at(-1);
  if (!last) throw new Error("`symbol` must be a name.");
  const lines = (await workbench.language.text(path)).split(/\r\n?|\n/);
  const whole = occurrences(lines, name).map((at) => ({ ...at, column: at.column + name.length - last.length }));
  const spots = (whole.length > 0 ? whole : occurrences(lines, last)).map((at) => ({ path, ...at }));
  if (spots.length === 0) throw new Error(`${given} does not have "${symbol}".`);

  if (line !== undefined) {
    const there = spots.filter((spot) => spot.line === line - 1);
    if (there.length > 0) return there.slice(0, MOST_TRIES);
    throw new Error(`Line ${line} of ${given} does not have "${symbol}". It is on ${linesOf(spots)}.`);
  }
  const declared = (await workbench.language.outline(path)).flatMap(
    (each) => spots.find((spot) => each.name === last && spot.line === each.line) ?? [],
  );
  if (new Set(declared).size > 1)
    throw new Error(`${given} declares "${symbol}" on ${linesOf(declared)}. Give \`line\` to say which.`);
  return [...new Set([...declared, ...spots])].slice(0, MOST_TRIES);
}

/** A list that looks whole would stop the agent from searching. */
export async function caution(call: Call, spot: Spot | undefined): Promise<string[]> {
  const reason = spot && (await call.services.workbench.language.blindSpot(spot.path));
  return reason ? [`[${reason} Search the text for other uses.]`] : [];
}

function occurrences(lines: readonly string[], name: string): Omit<Spot, "path">[] {
  const escaped = name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const word = new RegExp(`(?<![\\p{L}\\p{N}_])${escaped}(?![\\p{L}\\p{N}_$])`, "gu");
  return lines.flatMap((text, line) => [...text.matchAll(word)].map(({ index }) => ({ line, column: index })));
}

function linesOf(spots: readonly Spot[]): string {
  const lines = [...new Set(spots.map(({ line }) => line + 1))];
  const more = lines.length > MOST_TRIES ? ", …" : "";
  return `${lines.length === 1 ? "line" : "lines"} ${lines.slice(0, MOST_TRIES).join(", ")}${more}`;
}

async function atFirst(spots: readonly Spot[], ask: (spot: Spot) => Promise<Spot[]>): Promise<Spot[] | undefined> {
  for (const spot of spots) {
    const found = await ask(spot);
    if (found.length > 0) return found;
  }
  return undefined;
}

function nothing(what: string, { path, symbol }: Target): string {
  return `The editor did not give ${what} for "${symbol}" in ${path}. ${NO_SERVER}`;
}
