import { realpathSync, statSync } from "node:fs";
import path from "node:path";

/** Whether two paths lead to one file or folder, however they are spelt: case, Unicode form, drive letter, links. */
export function isSameFile(a: string, b: string): boolean {
  return a === b || identityOf(a) === identityOf(b);
}

/**
 * The path as the disk spells it, with every link followed. The part that does not exist stays as it was given, but
 * in one case and form where the system's usual disks ignore those.
 */
export function identityOf(given: string, platform = process.platform): string {
  const { found, missing } = resolveExisting(path.resolve(given));
  if (platform === "win32") return path.join(found, missing.toLowerCase());
  return path.join(found, platform === "darwin" ? folded(missing) : missing);
}

/** The path with the links that lead somewhere followed, for where waiting would let the file change. */
export function realPathNow(given: string): string {
  const { found, missing } = resolveExisting(given);
  return path.join(found, missing);
}

/** Whether `folder` is reached through a link. Another case or Unicode form of its name is not one. */
export function isBehindLink(folder: string): boolean {
  const real = realPathNow(folder);
  return real !== folder && folded(real) !== folded(folder);
}

/** Gives each file one name: the first spelling of it that was seen. Links are not followed, so resolve them first. */
export class FileNames {
  readonly #spellings = new Map<string, string[]>();

  /** The name under which the file is known, if it is. */
  find(given: string): string | undefined {
    const known = this.#spellings.get(folded(given));
    return known?.includes(given) ? given : known?.find((name) => isSameFile(name, given));
  }

  /** The file's name from now on. */
  of(given: string): string {
    return this.find(given) ?? this.add(given);
  }

  /** Takes a name on trust, such as a stored one. */
  add(name: string): string {
    const known = this.#spellings.get(folded(name)) ?? [];
    if (!known.includes(name)) this.#spellings.set(folded(name), [...known, name]);
    return name;
  }
}

/** A path with the same key may be the same file. Only the disk can tell. */
export function folded(name: string): string {
  return name.normalize("NFC").toLowerCase();
}

function resolveExisting(target: string): { found: string; missing: string } {
  for (let found = target; ; found = path.dirname(found)) {
    try {
      // Asking first is much quicker than an error.
      if (statSync(found, { throwIfNoEntry: false }))
        return { found: realpathSync.native(found), missing: path.relative(found, target) };
    } catch {
      // A file in a folder's place, or a folder that may not be entered: its parent is the last that can be known.
    }
    if (path.dirname(found) === found) return { found: target, missing: "" };
  }
}
