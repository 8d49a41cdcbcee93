import type { ComponentChildren, VNode } from "preact";
import { isFinished } from "../../core/thread/update.ts";
import type { FoldRow, RowPlace } from "../../core/transcript/rows.ts";
import { ReturnButton } from "../rewind/RewindButtons.tsx";
import { send } from "../store.ts";
import { IconButton } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Status, type StepState } from "./Status.tsx";

const icons = {
  left: "discard",
  work: "history",
  thought: "lightbulb",
  run: "search",
  subagent: "hubot",
  compaction: "fold",
};

export function Fold({ row }: { row: RowPlace & FoldRow }): VNode {
  const hasState = row.kind !== "left" && row.kind !== "work" && row.kind !== "thought";
  return (
    <div class={`fold-${row.kind}`}>
      <FoldButton
        row={row}
        icon={icons[row.kind]}
        detail={row.detail}
        state={hasState ? row.status : undefined}
        actions={row.leftAt !== undefined && <ReturnButton entry={row.leftAt} />}
      >
        {row.title}
      </FoldButton>
    </div>
  );
}

interface Props {
  row: RowPlace & Pick<FoldRow, "open" | "status" | "stoppable">;
  icon: string;
  /** Names the icon for a screen reader. */
  kind?: string;
  detail: string;
  state?: StepState | undefined;
  /** Buttons at the end of the line. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** The host keeps what is open, so that it outlasts scrolling and the page itself. */
export function FoldButton({ row, icon, kind, detail, state, actions, children }: Props): VNode {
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
          <bdi class="fold-title">{children}</bdi> {detail && <span class="fold-detail">{detail}</span>}
        </span>
        {state && <Status state={state} />}
        <Icon name={open ? "chevron-down" : "chevron-right"} />
      </button>
      {actions}
      {stoppable && !isFinished(status) && (
        <IconButton icon="stop-circle" label="Stop this step" onClick={() => send({ type: "stopEntry", entry })} />
      )}
    </div>
  );
}
