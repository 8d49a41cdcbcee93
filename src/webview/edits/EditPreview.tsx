import type { ComponentChildren } from "preact";
import type { FileEdit } from "../../core/edits/edit.ts";

export function EditPreview(_props: { entry: number; edits: FileEdit[] }): ComponentChildren {
  return null;
}
