import { readdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { escapeRegExp } from "../../core/escaping.ts";

/** What ends a path in settings. A bracket does not, so the patterns of permissions name nothing. */
const ENDS = String.raw`\s"'\\;}`;

/** The files that instructions take in with `@path`, quoted as settings would name them. */
export function importsIn(instructions: string): string {
  return JSON.stringify(instructions.match(/(?<=^@|\s@)\S+/g) ?? []);
}

/**
 * What an agent's settings need of its `folder` beside the `known` entries, such as a hook's script or a prompt. For a
 * file in a subfolder that is the subfolder, since a script may load its neighbours.
 */
export async function namedInSettings(settings: string, folder: string, known: unknown[]): Promise<string[]> {
  const entries = (await readdir(folder).catch(() => [])).filter((name) => !known.includes(name));
  const named = new Set<string>();
  for (const entry of entries) {
    const paths = new RegExp(`(?<=[/"':])${escapeRegExp(entry)}(/[^${ENDS})]+)?(?=[${ENDS}])`, "g");
    for (const path of settings.match(paths) ?? []) {
      // Instructions can be named by a pattern.
      const above = /^([^*]+)\/\*[*/]*\.md$/.exec(path)?.[1];
      const info = await stat(join(folder, above ?? path)).catch(() => undefined);
      if (path.includes("/../") || !(above ? info?.isDirectory() : info?.isFile())) continue;
      named.add(above ?? (path === entry ? path : dirname(path)));
    }
  }
  return [...named];
}
