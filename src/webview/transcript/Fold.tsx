import type { ComponentChildren, VNode } from "preact";
import type { ToolStatus } from "../../core/thread/entries.ts";
import { isFinished } from "../../core/thread/update.ts";
import type { FoldRow, RowPlace } from "../../core/transcript/rows.ts";
import { statusNames } from "../../core/transcript/wording.ts";
import { send, slice } from "../store.ts";
import { IconButton } from "../ui/Button.tsx";
import { Icon, Spinner } from "../ui/Icon.tsx";

const icons = { thought: "lightbulb", run: "search", subagent: "hubot", compaction: "fold" };

export function Fold({ row }: { row: RowPlace & FoldRow }): VNode {
  return (
    <FoldButton row={row} icon={icons[row.kind]} detail={row.detail}>
      {row.title}
    </FoldButton>
  );
}

interface Props {
  row: RowPlace & Pick<FoldRow, "open" | "status" | "stoppable">;
  icon: string;
  /** Names the icon for a screen reader. */
  kind?: string;
  detail: string;
  children: ComponentChildren;
}

/** The host keeps what is open, so that it outlasts scrolling and the page itself. */
export function FoldButton({ row, icon, kind, detail, children }: Props): VNode {
  const { key, entry, open, status, stoppable } = row;
  return (
    <div class="fold-line">
      <button
        type="button"
        class="fold"
        aria-expanded={open}
        onClick={() => send({ type: "setOpen", key, open: !open })}
      >
        <Icon name={icon} label={kind} />
        <span class="fold-text">
          <span class="fold-title">{children}</span> {detail && <span class="fold-detail">{detail}</span>}
        </span>
        <Status status={status} />
        <Icon name={open ? "chevron-down" : "chevron-right"} />
      </button>
      {stoppable && !isFinished(status) && (
        <IconButton icon="stop-circle" label="Stop this step" onClick={() => send({ type: "stopEntry", entry })} />
      )}
    </div>
  );
}

function Status({ status }: { status: ToolStatus }): VNode {
  const name = statusNames[status];
  if (status === "completed") return <span class="visually-hidden">{name}</span>;
  if (status === "failed") return <Icon name="error" label={name} />;
  if (status === "cancelled") return <Icon name="circle-slash" label={name} />;
  // A replayed or stored call may never have been reported as finished.
  const working = ["working", "stopping"].includes(slice("status").value?.state ?? "");
  return working && status === "in_progress" ? <Spinner label={name} /> : <Icon name="clockface" label={name} />;
}
