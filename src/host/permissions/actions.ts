import path from "node:path";
import type { Action, FileName, PathPair } from "../../core/permissions/action.ts";
import { parseShell } from "../../core/permissions/shell.ts";
import type { ToolEntry, ToolKind } from "../../core/thread/entries.ts";
import { diffsOf } from "../../core/thread/tools.ts";
import { realPathNow } from "../../platform/file-identity.ts";
import { isInside, realPath } from "../../platform/real-path.ts";
import { homeOf, projectOf } from "../worktrees/record.ts";
import { routesFrom } from "./routes.ts";

/** Past this many, a command's arguments are not checked against path rules, and it is asked about. */
const MOST_ARGUMENTS = 1000;
const FILE_KINDS = new Set<ToolKind>(["read", "edit", "delete", "move"]);

export interface Place {
  cwd: string;
  folders: readonly string[];
}

/** All that a tool call would do, going by its command, diffs and locations as well as the kind that it claims. */
export async function actionsOfTool(
  tool: Pick<ToolEntry, "kind" | "command" | "cwd" | "content" | "locations">,
  place: Place,
): Promise<Action[]> {
  const { kind, command } = tool;
  const diffs = diffsOf(tool.content);
  const files = await Promise.all([
    ...diffs.map((diff) => fileAction(diff.deleted ? "delete" : "edit", diff.path, place)),
    ...(kind === "execute" ? [] : tool.locations)
      .filter((location) => !diffs.some((diff) => diff.path === location.path))
      .map((location) => fileAction(kind, location.path, place)),
  ]);
  const shell = command === undefined ? [] : await actionsOfShell(command, tool.cwd, place);
  if (kind === "execute") return [...files, ...(shell.length > 0 ? shell : [{ type: "unknown", kind } as const])];
  const isCovered = files.some((file) => file.kind === kind) || (diffs.length > 0 && FILE_KINDS.has(kind));
  const claimed: Action[] = isCovered ? [] : [{ type: FILE_KINDS.has(kind) ? "unknown" : "tool", kind }];
  return [...files, ...shell, ...claimed];
}

export async function actionsOfShell(line: string, cwd: string | undefined, place: Place): Promise<Action[]> {
  const shell = parseShell(line, process.platform === "win32");
  const [start, home] = await Promise.all([nameFile(cwd ?? ".", place), nameFile(".", place)]);
  const follow = routesFrom(start, (file) => nameFile(file, place));
  const from = (folder = start): Place => ({ cwd: folder.absolute, folders: place.folders });
  const actions: Action[] = [];
  const words = new Map<string, [word: string, folder: Place]>();
  let isKnown = shell.understood && start.relative !== undefined;

  for (const command of shell.commands) {
    const [folders, targets] = await Promise.all([follow(command.routes), command.leadsTo && follow(command.leadsTo)]);
    const isIncidental = command.isInert || (targets?.every((target) => target?.relative !== undefined) ?? false);
    const standsAlone = !command.isFed && folders.every((folder) => folder?.absolute === home.absolute);
    actions.push({ type: "command", kind: "execute", command, isIncidental, standsAlone });
    for (const there of folders.map(from))
      for (const word of command.words.slice(1))
        if (word !== undefined) words.set(`${there.cwd}\0${word}`, [word.replace(/^-[\w-]+=/, ""), there]);
  }
  for (const { kind, path: target, routes } of shell.redirections) {
    for (const folder of path.isAbsolute(target) ? [start] : await follow(routes)) {
      isKnown &&= folder !== undefined;
      actions.push(await fileAction(kind, target, from(folder)));
    }
  }
  const named = await Promise.all([...words.values()].slice(0, MOST_ARGUMENTS).map((each) => nameFile(...each)));
  actions.push(...named.map((file): Action => ({ type: "argument", kind: "execute", file })));
  isKnown &&= words.size <= MOST_ARGUMENTS;
  const { listsEveryCommand } = shell;
  if (!isKnown)
    actions.push({ type: "unknown", kind: "execute", isOutside: start.relative === undefined, listsEveryCommand });

  // The same line does something else in another folder, with another value of a variable, or through a link that leads out.
  const meansOneThing =
    isKnown &&
    start.absolute === home.absolute &&
    shell.commands.every(({ words, isInert }) => isInert || !words.includes(undefined)) &&
    actions.every((action) => action.type !== "file" || action.file.relative !== undefined);
  return meansOneThing ? actions.map((action) => ({ ...action, line })) : actions;
}

export async function fileAction(kind: ToolKind, file: string, place: Place): Promise<Action & { type: "file" }> {
  return { type: "file", kind, file: await nameFile(file, place) };
}

export async function nameFile(file: string, { cwd, folders }: Place): Promise<FileName> {
  // Joined as text: `path.resolve` would cancel a `..` against a link that has not been followed yet.
  const written = path.isAbsolute(file) ? file : cwd + path.sep + file;
  const [real, ...realFolders] = await Promise.all([written, ...folders].map((each) => realPath(each).catch(() => "")));
  const asWritten = pairOf(path.resolve(written), [...folders, ...realFolders.filter(Boolean)]);
  // A path that cannot be resolved is not known to be inside.
  return { ...(real ? pairOf(real, realFolders.filter(Boolean)) : { ...asWritten, relative: undefined }), asWritten };
}

function pairOf(file: string, folders: readonly string[]): PathPair {
  const folder = folders.find((candidate) => isInside(file, candidate));
  const original = homeOf(file) && withSlashes(realPathNow(projectOf(file)));
  return { absolute: withSlashes(file), relative: folder && withSlashes(path.relative(folder, file)), original };
}

export function withSlashes(file: string): string {
  return file.replaceAll(path.sep, "/");
}
