import type { VNode } from "preact";
import type { FileEdit, PreviewLine } from "../../core/edits/edit.ts";
import { send } from "../store.ts";
import { Icon } from "../ui/Icon.tsx";
import { Scrollable } from "../ui/Scrollable.tsx";
import { Counts } from "./Counts.tsx";

/** A call that changes more files than this shows the lines of none. */
const FILES_PREVIEWED = 5;
const FILES_SHOWN = 50;
const SIGNS = { same: " ", added: "+", removed: "−", gap: "⋯" };
const NOTES = { created: "new", deleted: "deleted", binary: "binary", uncopied: "changed, no copy" };

export function EditPreview({ entry, edits }: { entry: number; edits: FileEdit[] }): VNode {
  return (
    <>
      {edits.slice(0, FILES_SHOWN).map((edit, index) => (
        <Edit
          key={edit.path}
          edit={edit}
          withLines={edits.length <= FILES_PREVIEWED}
          open={() => send({ type: "openEdit", entry, edit: index })}
        />
      ))}
      {edits.length > FILES_SHOWN && <div class="muted">and {edits.length - FILES_SHOWN} more files</div>}
    </>
  );
}

function Edit({ edit, withLines, open }: { edit: FileEdit; withLines: boolean; open: () => void }): VNode {
  const { path, preview, hidden, note } = edit;
  const digits = String(Math.max(...preview.map(({ line = 0 }) => line))).length;
  return (
    <div class="edit">
      <button type="button" class="edit-header" title={`Open the diff of ${path}`} onClick={open}>
        <Icon name="diff" />
        <span class="visually-hidden">Open the diff of </span>
        <span class="ellipsis">{path.split(/[/\\]/).at(-1)}</span>
        {note && <span class="muted">{NOTES[note]}</span>}
        <Counts added={edit.added} removed={edit.removed} />
      </button>
      {withLines && preview.length > 0 && (
        <Scrollable>
          <span class="edit-lines">
            {preview.map((line, index) => (
              <Line key={index} {...line} digits={digits} />
            ))}
          </span>
        </Scrollable>
      )}
      {withLines && hidden && (
        <button type="button" class="edit-more muted" onClick={open}>
          {hidden.toLocaleString()} more changed {hidden === 1 ? "line" : "lines"}
        </button>
      )}
    </div>
  );
}

function Line({ kind, text, line, digits }: PreviewLine & { digits: number }): VNode {
  const gutter = `${String(line ?? "").padStart(digits)} ${SIGNS[kind]} `;
  return (
    <span class={`edit-line ${kind}`}>
      <span class="edit-gutter">{gutter}</span>
      {text}
    </span>
  );
}
