import { readdir, readFile, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import type { Ignore } from "ignore";
import * as z from "zod";
import { withoutBom } from "../../base/bom.ts";
import type { Location, Tool } from "../agent.ts";
import { defineTool, textResult } from "./define.ts";
import { boundPath, linesOf, pathInput, readText, shortPath } from "./files.ts";

const MAX_MATCHES = 100;
const EXCERPT_LENGTH = 200;
const NOT_SEARCHED = new Set([".git", ".hg", ".svn", "node_modules", ".venv", "__pycache__"]);

interface Gitignore {
  folder: string;
  rules: Ignore;
}

async function readGitignore(folder: string): Promise<Gitignore> {
  const { default: ignore } = await import("ignore");
  const text = await readFile(join(folder, ".gitignore"), "utf8").catch(() => "");
  return { folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(withoutBom(text)) };
}

/** As in git, the nearest file that has a rule for the path decides. */
function isIgnored(path: string, isFolder: boolean, nearestFirst: Gitignore[]): boolean {
  for (const { folder, rules } of nearestFirst) {
    const { ignored, unignored } = rules.test(relative(folder, path) + (isFolder ? "/" : ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Links are not followed, so the walk stays inside the folder. */
async function* filesUnder(folder: string, above: Gitignore[] = []): AsyncIterable<string> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const hasRules = entries.some((entry) => entry.name === ".gitignore" && entry.isFile());
  const gitignores = hasRules ? [await readGitignore(folder), ...above] : above;
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (isIgnored(path, entry.isDirectory(), gitignores)) continue;
    if (entry.isFile()) yield path;
    else if (entry.isDirectory() && !NOT_SEARCHED.has(entry.name)) yield* filesUnder(path, gitignores);
  }
}

function excerpt(line: string, wanted: string): string {
  if (line.length <= EXCERPT_LENGTH) return line;
  const start = Math.max(0, line.toLowerCase().indexOf(wanted) - EXCERPT_LENGTH / 4);
  const end = start + EXCERPT_LENGTH;
  return `${start > 0 ? "…" : ""}${line.slice(start, end)}${end < line.length ? "…" : ""}`;
}

async function* matchesIn(sources: (string[] | AsyncIterable<string>)[], text: string, signal: AbortSignal) {
  const wanted = text.toLowerCase();
  for (const files of sources) {
    for await (const path of files) {
      signal.throwIfAborted();
      const content = await readText(path).catch(() => undefined);
      if (!content?.toLowerCase().includes(wanted)) continue;
      for (const [index, line] of linesOf(content).entries()) {
        if (line.toLowerCase().includes(wanted)) yield { path, line: index + 1, text: excerpt(line.trim(), wanted) };
      }
    }
  }
}

const filesAt = async (path: string) => ((await stat(path)).isFile() ? [path] : filesUnder(path));

export const searchTool = (): Tool =>
  defineTool({
    name: "search",
    description:
      "Find the lines that hold a text, ignoring case. The text is literal, not a pattern. " +
      "Skips what a .gitignore in the searched folder leaves out.",
    kind: "search",
    input: z.object({ text: z.string().min(1), path: pathInput.optional() }),
    preview: ({ text }) => ({ title: `Search for ${JSON.stringify(text)}` }),
    async run({ text, path }, { session, signal }) {
      const sources = path
        ? [await filesAt(await boundPath(path, session))]
        : [session.cwd, ...session.additionalDirectories].map((folder) => filesUnder(folder));
      const lines: string[] = [];
      const locations: Location[] = [];
      for await (const match of matchesIn(sources, text, signal)) {
        if (lines.length === MAX_MATCHES) {
          lines.push(`[Only the first ${MAX_MATCHES} matches are shown]`);
          break;
        }
        lines.push(`${shortPath(match.path, session)}:${match.line}: ${match.text}`);
        if (locations.at(-1)?.path !== match.path) locations.push({ path: match.path, line: match.line });
      }
      return { ...textResult(lines.join("\n") || "No matches."), locations };
    },
  });
