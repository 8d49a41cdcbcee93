/** A folder at one moment. This is plain data, so that a turn can be finished after a crash. */
export interface Checkpoint {
  folder: string;
  commit: string;
  /** What was there, or may have been, and was not recorded. Names are relative, and a folder ends with a slash. */
  leftOut: string[];
  /** The left-out files that were too large or unreadable, each with a text that changes when the file does. */
  stamps: [name: string, stamp: string][];
  /** The left-out folders and files in which not even a change can be seen. */
  unreadable?: string[] | undefined;
}

const leftOutSets = new WeakMap<object, Set<string>>();

/** Whether the checkpoint knows about `name`: it holds the file, or proves that there was none. */
export function covers(checkpoint: Pick<Checkpoint, "leftOut">, name: string): boolean {
  let leftOut = leftOutSets.get(checkpoint);
  if (!leftOut) {
    leftOut = new Set(checkpoint.leftOut);
    leftOutSets.set(checkpoint, leftOut);
  }
  for (let at = name.indexOf("/"); at !== -1; at = name.indexOf("/", at + 1))
    if (leftOut.has(name.slice(0, at + 1))) return false;
  return !leftOut.has(name) && !leftOut.has(`${name}/`) && !/(^|\/)\.git(\/|$)/i.test(name);
}
