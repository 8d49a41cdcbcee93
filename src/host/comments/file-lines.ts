import { isUtf8 } from "node:buffer";
import { normalized } from "../../core/files/text-style.ts";
import type { Documents } from "../files/documents.ts";
import { isRegular, readState } from "../review/file-state.ts";

/** As an editor counts them: without their ends, and with an empty one after a last line end. */
export function toLines(text: string): string[] {
  return normalized(text).split("\n");
}

/** A file's lines with its unsaved edits. Undefined if it is gone or too large to read. */
export async function currentLines(path: string, documents: Documents): Promise<string[] | undefined> {
  const unsaved = await documents.unsaved(path);
  if (unsaved) return toLines(unsaved.text);
  const state = readState(path);
  if (!isRegular(state)) return undefined;
  const { bytes } = state;
  if (isUtf8(bytes)) return toLines(bytes.toString());
  // Only the editor knows which other encoding a file has.
  return toLines((await (await documents.open(path))?.decode(bytes)) ?? bytes.toString("latin1"));
}
