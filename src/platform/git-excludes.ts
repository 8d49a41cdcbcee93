import { existsSync } from "node:fs";
import path from "node:path";
import ignore from "ignore";
import { withoutBom } from "../base/bom.ts";
import { type Repository, readOrEmpty, repositoryOf } from "./git-repository.ts";
import { isInside } from "./real-path.ts";

const DEPENDENCY_FOLDERS = [
  ...["node_modules", "bower_components", ".pnpm-store", ".venv", "venv", "__pycache__", ".tox"],
  ...["vendor", "target", "Pods", ".gradle", ".terraform"],
];

/** What to ignore in `folder` beside what its own `.gitignore` files say, as the text of an exclude file. */
export function excludesOf(folder: string, storage: string): string {
  const repository = repositoryOf(folder);
  const inherited = repository && inheritedPatterns(folder, repository);
  const patterns =
    inherited ?? (existsSync(path.join(folder, ".gitignore")) ? [] : DEPENDENCY_FOLDERS.map((name) => `${name}/`));
  if (isInside(storage, folder))
    patterns.push(
      `/${namesTo(storage, folder)
        .join("/")
        .replace(/[*?[\\]/g, "\\$&")}/`,
    );
  return `${patterns.join("\n")}\n`;
}

/** Undefined if they ignore the folder itself, as a repository of a home folder's settings does. */
function inheritedPatterns(folder: string, { top, commonDir }: Repository): string[] | undefined {
  let patterns = patternsIn(path.join(commonDir, "info", "exclude"));
  let parent = top;
  for (const name of namesTo(folder, top)) {
    patterns = [...patterns, ...patternsIn(path.join(parent, ".gitignore"))];
    if (matches(patterns, name)) return undefined;
    patterns = patterns.flatMap((pattern) => seenFrom(name, pattern));
    parent = path.join(parent, name);
  }
  return patterns;
}

/** What a folder's pattern means inside its subfolder `name`. */
function seenFrom(name: string, pattern: string): string[] {
  const [, not = "", body = ""] = /^(!?)(.*)$/.exec(pattern) ?? [];
  if (!body.replace(/\/\s*$/, "").includes("/")) return [pattern];
  const [first = "", ...others] = body.replace(/^\//, "").split("/");
  const rest = others.join("/");
  if (first === "**") return [pattern, ...(rest ? seenFrom(name, `${not}/${rest}`) : [])];
  return rest.trim() && matches([`/${first}`], name) ? [`${not}/${rest}`] : [];
}

function matches(patterns: readonly string[], folderName: string): boolean {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns).ignores(`${folderName}/`);
}

function patternsIn(file: string): string[] {
  return withoutBom(readOrEmpty(file))
    .split(/\r?\n/)
    .filter((line) => line.trim() && !line.startsWith("#"));
}

function namesTo(inner: string, outer: string): string[] {
  return path.relative(outer, inner).split(path.sep).filter(Boolean);
}
