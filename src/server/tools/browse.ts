import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import type { Location, Tool } from "../agent.ts";
import { defineTool, textResult } from "./define.ts";
import { boundPath, linesOf, readText, shortPath } from "./files.ts";

const MAX_ENTRIES = 1000;
const MAX_LINES = 2000;
const MAX_CHARACTERS = 200_000;
const MAX_MATCHES = 100;
const MAX_MATCH_LENGTH = 200;
const NOT_SEARCHED = new Set([".git", ".hg", ".svn", "node_modules", ".venv", "__pycache__"]);

const path = z.string().describe("Absolute, or relative to the working directory");

export const listTool = (): Tool =>
  defineTool({
    name: "list",
    description: "List a folder. Names of folders end in a slash.",
    kind: "read",
    input: z.object({ path: path.default(".") }),
    preview: ({ path }) => ({ title: path === "." ? "List the workspace" : `List ${path}` }),
    async run({ path }, { session }) {
      const entries = await readdir(await boundPath(path, session), { withFileTypes: true });
      const names = entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name)).sort();
      const more = names.length > MAX_ENTRIES ? [`[${names.length - MAX_ENTRIES} more are not shown]`] : [];
      return textResult([...names.slice(0, MAX_ENTRIES), ...more].join("\n"));
    },
  });

export const readTool = (): Tool =>
  defineTool({
    name: "read",
    description: `Read up to ${MAX_LINES} lines of a text file.`,
    kind: "read",
    input: z.object({ path, line: z.int().min(1).default(1).describe("The first line to read") }),
    async preview({ path, line }, { session }) {
      const file = await boundPath(path, session);
      return { title: `Read ${shortPath(file, session)}`, locations: [{ path: file, line }] };
    },
    async run({ path, line }, { session }) {
      const text = await readText(await boundPath(path, session));
      if (text === undefined) throw new Error(`There is no file ${path}.`);
      const lines = linesOf(text);
      if (line > lines.length) throw new Error(`${path} has only ${lines.length} lines.`);
      const rest = lines.slice(line - 1);
      const shown = rest.slice(0, MAX_LINES).join("\n").slice(0, MAX_CHARACTERS);
      if (shown.length === rest.join("\n").length) return textResult(shown);
      return textResult(`${shown}\n[Cut at line ${line + shown.split("\n").length - 1} of ${lines.length}]`);
    },
  });

/** Links are not followed, so the walk stays inside the folder. */
async function* filesUnder(folder: string): AsyncIterable<string> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.isFile()) yield join(folder, entry.name);
    else if (entry.isDirectory() && !NOT_SEARCHED.has(entry.name)) yield* filesUnder(join(folder, entry.name));
  }
}

async function* matchesIn(roots: string[], text: string, signal: AbortSignal) {
  const wanted = text.toLowerCase();
  for (const root of roots) {
    for await (const path of (await stat(root)).isFile() ? [root] : filesUnder(root)) {
      signal.throwIfAborted();
      const content = await readText(path).catch(() => undefined);
      if (!content?.toLowerCase().includes(wanted)) continue;
      for (const [index, line] of linesOf(content).entries()) {
        if (line.toLowerCase().includes(wanted)) yield { path, line: index + 1, text: line.trim() };
      }
    }
  }
}

export const searchTool = (): Tool =>
  defineTool({
    name: "search",
    description: "Find the lines that hold a text, ignoring case. The text is literal, not a pattern.",
    kind: "search",
    input: z.object({ text: z.string().min(1), path: path.optional() }),
    preview: ({ text }) => ({ title: `Search for ${JSON.stringify(text)}` }),
    async run({ text, path }, { session, signal }) {
      const roots = path ? [await boundPath(path, session)] : [session.cwd, ...session.additionalDirectories];
      const lines: string[] = [];
      const locations: Location[] = [];
      for await (const match of matchesIn(roots, text, signal)) {
        if (lines.length === MAX_MATCHES) {
          lines.push(`[Only the first ${MAX_MATCHES} matches are shown]`);
          break;
        }
        lines.push(`${shortPath(match.path, session)}:${match.line}: ${match.text.slice(0, MAX_MATCH_LENGTH)}`);
        if (locations.at(-1)?.path !== match.path) locations.push({ path: match.path, line: match.line });
      }
      return { ...textResult(lines.join("\n") || "No matches."), locations };
    },
  });
