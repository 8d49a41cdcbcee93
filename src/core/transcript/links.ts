export type Link = { kind: "web"; url: string } | FileLink;
type FileLink = { kind: "file"; path: string; line?: number };

const position = /(?:#L?(\d{1,9})(?:C\d+)?(?:-L?\d+(?:C\d+)?)?|:(\d{1,9})(?::\d+|-\d+)?)$/;
const scheme = /^[a-z][a-z\d+.-]+:/i;
const pathInCode = /^(?:[a-z]:)?[\p{L}\p{M}\d_@~./\\[\]()+-]+\.[a-z][a-z\d]{0,9}$/iu;
const sourceFile =
  /\.(?:[cm]?[jt]sx?|json|md|py|rs|go|java|kt|cs|cpp|hpp|rb|php|swift|sh|css|html|ya?ml|toml|sql|txt)$/;

/** Where a link in an agent's text may lead: to the web or to a local file. Any other, such as `command:`, is none. */
export function parseLink(target: string): Link | undefined {
  if (/^(?:https?:\/\/|mailto:)/i.test(target)) return { kind: "web", url: target };
  const { path, line } = splitPosition(target.replace(/^file:\/\/(?:localhost)?(?=\/)/i, ""));
  const decoded = decode(path.replace(/#.*/s, "")).replace(/^\/(?=[a-z]:)/i, "");
  return scheme.test(decoded) ? undefined : fileLink(decoded, line);
}

/** A link for inline code that looks like a file's name, such as `src/app.ts:12`. */
export function linkInCode(code: string): FileLink | undefined {
  if (code.length > 300) return undefined;
  const { path, line } = splitPosition(code);
  const namesFile = pathInCode.test(path) && (/[/\\]/.test(path) || sourceFile.test(path));
  return namesFile ? fileLink(path, line) : undefined;
}

/** A short name for an embedded resource, such as `a.ts:2-5`. */
export function resourceName(uri: string): string {
  const [, name = "", from, to] = /([^/\\]*?)(?:#L(\d+)(?:[-:]L?(\d+))?)?$/.exec(uri.slice(-300)) ?? [];
  return (decode(name) || uri) + (from ? `:${from}` : "") + (to && to !== from ? `-${to}` : "");
}

/** Opening a network share would contact its host. */
export function isNetworkPath(path: string): boolean {
  return /^[/\\]{2}/.test(path);
}

function fileLink(path: string, line: number | undefined): FileLink | undefined {
  if (path === "" || isNetworkPath(path)) return undefined;
  return line ? { kind: "file", path, line } : { kind: "file", path };
}

function splitPosition(target: string): { path: string; line: number | undefined } {
  const found = position.exec(target);
  return { path: target.slice(0, found?.index), line: found ? Number(found[1] ?? found[2]) : undefined };
}

function decode(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path; // A name with a literal percent sign.
  }
}
