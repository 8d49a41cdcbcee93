import { editedPaths } from "../edits/reported.ts";
import type { Entry } from "../thread/entries.ts";
import { parseLink } from "../transcript/links.ts";
import type { TextRow, ToolRow } from "../transcript/rows.ts";

const MOST_IN_ROW = 4;
const TYPES = new Map([
  ...["png", "jpeg", "gif", "webp", "avif", "bmp"].map((name) => [name, `image/${name}`] as const),
  ["jpg", "image/jpeg"],
  ["svg", "image/svg+xml"],
]);

export function pictureType(path: string): string | undefined {
  const dot = path.lastIndexOf(".");
  return dot < 0 ? undefined : TYPES.get(path.slice(dot + 1).toLowerCase());
}

/** Whether this is a call that has made or read an image. */
export function hasPicture(entry: Entry | undefined): boolean {
  if (entry?.type !== "tool" || entry.status !== "completed" || entry.kind === "search" || entry.kind === "delete")
    return false;
  return (
    entry.content.some(({ type }) => type === "image") ||
    entry.locations.some(({ path }) => pictureType(path)) ||
    editedPaths(entry).some(pictureType)
  );
}

/** The image files that a call has read or written, or that its command names. One that came with its bytes has none. */
export function picturesOfCall({ outcome, kind, results, edits = [], locations, command, ...row }: ToolRow): string[] {
  const hasImage = results.some((result) => result.type === "attachment" && result.content.type === "image");
  if (hasImage || kind === "search" || (outcome !== "done" && outcome !== "ended")) return [];
  const line = row.titleIs === "command" ? row.title : (command?.text ?? "");
  const words = [...line.matchAll(/"([^"]*)"|'([^']*)'|([^\s"'=<>;&|()]+)/g)].map(([, ...found]) => found.join(""));
  const paths = [...edits, ...locations].map(({ path }) => path);
  const isListed = (word: string): boolean => paths.some((path) => nameOf(path) === nameOf(word));
  return firstPictures([...paths, ...words.filter((word) => !isListed(word))]);
}

/** The image files that an answer embeds, links to, or names in inline code. */
export function picturesOfText({ markdown, files = [] }: TextRow): string[] {
  const linked = [...markdown.matchAll(/\]\((?:<([^<>\n]{1,500})>|([^\s()]{1,500}))[ )]/g)].flatMap(([, ...target]) => {
    const link = parseLink(target.join(""));
    return link?.kind === "file" ? link.path : [];
  });
  const named = files.map(([, path]) => path).filter((path) => !linked.some((each) => nameOf(each) === nameOf(path)));
  return firstPictures([...linked, ...named]);
}

const nameOf = (path: string): string | undefined => path.split(/[/\\]/).at(-1);

function firstPictures(paths: string[]): string[] {
  return [...new Set(paths.filter(pictureType))].slice(0, MOST_IN_ROW);
}
