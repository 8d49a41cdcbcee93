import { normalized } from "../../core/files/text-style.ts";
import { type Merged, merge, type Side } from "../../core/review/merge.ts";

/** The editor's open documents, by real path. */
export interface Documents {
  unsaved(path: string): Promise<UnsavedDocument | undefined>;
  /** The document whether or not it has unsaved edits. Undefined if the file is not text. */
  open(path: string): Promise<UnsavedDocument | undefined>;
  /** Resolves once a clean document for this path, if there is one, shows what is on disk. */
  reloaded(path: string): Promise<void>;
}

export interface UnsavedDocument {
  text: string;
  /** The disk's text that the unsaved edits were made on. Unknown after a crash, and then it stays so until a save. */
  base: string | undefined;
  decode(bytes: Uint8Array): Promise<string>;
  /** Makes one undoable edit, after which `base` is the given one. False if the person has typed meanwhile. */
  replace(text: string, base: string): Promise<boolean>;
  /** As the person would. False if the editor refuses, as over a newer file. */
  save(): PromiseLike<boolean>;
}

export const noDocuments: Documents = {
  unsaved: async () => undefined,
  open: async () => undefined,
  reloaded: async () => {},
};

/** A change to the same lines as the person's own. */
export interface Overlap {
  path: string;
  cause: "write" | "undo" | "redo" | "apply";
  /** The person's text, and what it would be if the change won. Both are missing for what is not text. */
  yours?: string | undefined;
  changed?: string | undefined;
  /** The person has deleted or moved the file. */
  isGone?: boolean | undefined;
}

/** `ours` keeps the person's lines. Undefined cancels the whole change. */
export type AskOverlap = (overlap: Overlap) => Promise<Side | undefined>;

export interface DiskChange {
  before: Uint8Array;
  after: Uint8Array;
  /** The unsaved text that the writer had read, if it had. */
  seen?: string | undefined;
  /** An undo's: what else the disk has and the document lacks stays out, and the editor warns of it at a save. */
  alone?: boolean | undefined;
}

/** The text that a document builds on once a change is merged into it. */
async function baseAfter(document: UnsavedDocument, { before, after, alone }: DiskChange): Promise<string> {
  const disk = normalized(await document.decode(after));
  if (!alone || document.base === undefined) return disk;
  return merge(normalized(await document.decode(before)), normalized(document.base), disk).text;
}

/** The unsaved text with a change on disk merged in. `base` is what it then builds on. */
export async function mergeUnsaved(
  document: UnsavedDocument,
  change: DiskChange,
  prefer: Side,
): Promise<Merged & { base: string }> {
  const { before, seen } = change;
  const base = await baseAfter(document, change);
  const from = (ancestor: string): Merged => merge(normalized(ancestor), normalized(document.text), base, prefer);
  const merged = from(document.base ?? (await document.decode(before)));
  // Some agents build on the unsaved text, and some on the disk even after reading it. Only this order loses no typing.
  const retried = merged.conflict && seen !== undefined ? from(seen) : merged;
  return { ...(retried.conflict ? merged : retried), base };
}

/** The unsaved text with the part that it lacks of what an undo's `change` takes back, and a redo would bring. */
export async function caughtUpWith(document: UnsavedDocument, change: DiskChange): Promise<string> {
  const undone = { ...document, base: await baseAfter(document, change) };
  const redone = await baseAfter(undone, { ...change, before: change.after, after: change.before });
  return merge(normalized(document.base ?? redone), normalized(document.text), redone).text;
}

const ATTEMPTS = 5;

/**
 * Brings an open document up to a change on disk. With no side to prefer, a conflict leaves the document alone. The
 * change wins only over the text `agreed`, which the person has seen: what they type after that stays.
 */
export async function followDisk(
  documents: Documents,
  path: string,
  change: DiskChange,
  prefer?: "ours",
  agreed?: string,
): Promise<void> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const document = await documents.unsaved(path);
    if (!document) return;
    const merged = await mergeUnsaved(
      agreed === undefined ? document : { ...document, text: agreed },
      change,
      agreed === undefined ? "ours" : "theirs",
    );
    const text = agreed === undefined ? merged.text : merge(agreed, normalized(document.text), merged.text).text;
    if ((merged.conflict && !prefer) || (await document.replace(text, merged.base))) return;
  }
}

/** Makes an unsaved edit `from` one text `to` another, in a document whose file has just had `change`. */
export async function replaceUnsaved(
  documents: Documents,
  path: string,
  { from, to }: { from: string; to: string },
  change: DiskChange,
): Promise<void> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const document = await documents.open(path);
    if (!document) break;
    const [now, base] = [normalized(document.text), await baseAfter(document, change)];
    if (await document.replace(now === base ? to : merge(from, now, to).text, base)) return;
  }
  throw new Error("its unsaved text could not be put back");
}
