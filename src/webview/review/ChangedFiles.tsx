import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ChangedFile, ReviewView } from "../../core/review/messages.ts";
import { Counts } from "../edits/Counts.tsx";
import { send, slice } from "../store.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Icon, Spinner } from "../ui/Icon.tsx";

const ICONS = { edited: "diff-modified", created: "diff-added", deleted: "diff-removed", renamed: "diff-renamed" };

/** What is still to review, above the composer. */
export function ChangedFiles(): VNode | null {
  const review = slice("review").value;
  if (!review) return null;
  const { waiting, limitation, redo, total } = review;
  return (
    <>
      {waiting && (
        <div class="review-note" role="status">
          <Spinner />
          <span>Taking a checkpoint, so that this turn can be undone…</span>
          <Button variant="link" onClick={() => send({ type: "skipCheckpoint" })}>
            Send without it
          </Button>
        </div>
      )}
      {limitation && !waiting && (
        <div class="review-note muted" role="status">
          <Icon name="warning" />
          <span>No checkpoint: {limitation}. Only edits that tool calls report can be reviewed and undone.</span>
        </div>
      )}
      {total.files > 0 && <FileList review={review} />}
      {redo && (
        <div class="review-note muted">
          <span class="ellipsis" title={`Undid ${redo}`}>
            Undid {redo}
          </span>
          <Button variant="link" onClick={() => send({ type: "redoChanges" })}>
            Redo
          </Button>
        </div>
      )}
    </>
  );
}

function FileList({ review: { files, total } }: { review: ReviewView }): VNode {
  const [open, setOpen] = useState(true);
  return (
    <section class="changes" aria-label="Changed files">
      <div class="changes-header">
        <button type="button" class="changes-toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name={open ? "chevron-down" : "chevron-right"} />
          <span class="ellipsis">{total.files === 1 ? "1 file" : `${total.files} files`} changed</span>
          <Counts {...total} />
        </button>
        <div class="changes-actions">
          <Button variant="link" onClick={() => send({ type: "openChanges" })}>
            Review
          </Button>
          <Button variant="link" onClick={() => send({ type: "undoChanges" })}>
            Undo All
          </Button>
          <Button variant="link" onClick={() => send({ type: "keepChanges" })}>
            Keep All
          </Button>
        </div>
      </div>
      {open && (
        <ul class="changes-list">
          {files.map((file) => (
            <FileRow key={file.path} file={file} />
          ))}
          {total.files > files.length && <li class="muted">and {total.files - files.length} more, under Review</li>}
        </ul>
      )}
    </section>
  );
}

function FileRow({ file }: { file: ChangedFile }): VNode {
  const { path, label, status, from, uncopied } = file;
  const cut = label.lastIndexOf("/");
  const detail = from ? `from ${from.label}` : label.slice(0, Math.max(cut, 0));
  return (
    <li>
      <button
        type="button"
        class={`changes-file ${status}`}
        title={label}
        onClick={() => send({ type: "openChanges", path })}
      >
        <Icon name={ICONS[status]} label={status} />
        <span class="ellipsis changes-name">{label.slice(cut + 1)}</span>
        <span class="ellipsis muted changes-detail">{detail}</span>
        {uncopied ? <Icon name="warning" label="Cannot be restored: there is no copy" /> : <Counts {...file} />}
      </button>
      <IconButton
        icon="discard"
        label={`Undo ${label}`}
        disabled={uncopied}
        onClick={() => send({ type: "undoChanges", path })}
      />
      <IconButton icon="check" label={`Keep ${label}`} onClick={() => send({ type: "keepChanges", path })} />
    </li>
  );
}
