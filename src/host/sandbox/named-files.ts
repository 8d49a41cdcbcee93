import { readdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { escapeRegExp } from "../../core/escaping.ts";

/** What ends a path in settings. A bracket does not, so the patterns of permissions name nothing. */
const ENDS = String.raw`\s"'\\;}`;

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
      const info = await stat(join(folder, path)).catch(() => undefined);
      if (info?.isFile() && !path.includes("/../")) named.add(path === entry ? path : dirname(path));
    }
  }
  return [...named];
}
