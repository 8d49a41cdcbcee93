import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { withoutBom } from "../../base/bom.ts";
import { logged } from "../../base/log.ts";

/** The text on disk that a document's unsaved edits build on. The editor restores those edits, and tells nothing of this. */
const unsavedBase = z.object({
  /** As the editor spells it. */
  path: z.string(),
  /** The SHA-256 of the unsaved text. For any other text, the base is not known. */
  of: z.string(),
  base: z.string(),
  /** The text holds a newer disk text than the editor knows of. */
  merged: z.boolean(),
});
const stored = z.object({ format: z.literal(1), documents: z.array(unsavedBase) });

export type UnsavedBase = z.infer<typeof unsavedBase>;

export function hashOfText(text: string): string {
  return hash("sha256", text);
}

/** This is synchronous, since the window is ending. */
export function leaveBases(file: string, documents: UnsavedBase[]): void {
  if (documents.length === 0) return;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify({ format: 1, documents }), { mode: 0o600 });
}

/** Reads what the window before has left, and deletes it. */
export function takeBases(file: string): UnsavedBase[] {
  if (!existsSync(file)) return [];
  try {
    const { documents } = stored.parse(JSON.parse(withoutBom(readFileSync(file, "utf8"))));
    rmSync(file);
    return documents;
  } catch {
    // The error would quote the files' text.
    logged("What unsaved edits build on could not be read")(new Error(`${file} is damaged, or of a newer format.`));
    return [];
  }
}
