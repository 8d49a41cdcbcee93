import type { VNode } from "preact";
import type { NoticeEntry } from "../../core/thread/entries.ts";
import { directionOf } from "../../core/transcript/direction.ts";
import type { RowPlace, TurnEndRow } from "../../core/transcript/rows.ts";
import { describeTurnEnd, describeUsage } from "../../core/transcript/wording.ts";
import { CopyButton } from "../ui/CopyButton.tsx";
import { Icon } from "../ui/Icon.tsx";

const icons = {
  quiet: { name: "info" },
  info: { name: "info", label: "Note" },
  warning: { name: "warning", label: "Warning" },
  error: { name: "error", label: "Error" },
};

const usageNote =
  "As the agent reports it. Most add up all of the turn's requests to the model, each of which reads the conversation again.";

export function Notice({ severity, title, detail }: Pick<NoticeEntry, "severity" | "title" | "detail">): VNode {
  return (
    <div class={`notice notice-${severity}`}>
      <Icon {...icons[severity]} />
      <div>
        <p dir={directionOf(title)}>{title}</p>
        {detail && <p class="muted">{detail}</p>}
      </div>
    </div>
  );
}

export function TurnEnd({ row }: { row: RowPlace & TurnEndRow }): VNode {
  const { entry, reason, error, usage, answered, by } = row;
  const why = describeTurnEnd(reason);
  const severity = reason === "error" ? "error" : reason === "cancelled" ? "quiet" : "warning";
  return (
    <>
      {why && <Notice severity={severity} title={error ?? why} />}
      {(!why || usage || by) && (
        <div class="turn-end">
          {answered && <CopyButton label="Copy answer" intent={{ type: "copyAnswer", entry }} />}
          <span>
            {by && <bdi>{by}</bdi>}
            {usage && usage.total > 0 && <span title={usageNote}>{`${by ? " · " : ""}${describeUsage(usage)}`}</span>}
          </span>
        </div>
      )}
    </>
  );
}
