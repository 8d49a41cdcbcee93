import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Intent } from "../../core/messages.ts";
import { fileLine, isRejection } from "../../core/permissions/details.ts";
import type { PermissionCard } from "../../core/permissions/messages.ts";
import { send, slice } from "../store.ts";
import { announce } from "../ui/Announcer.tsx";
import { Button } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Scrollable } from "../ui/Scrollable.tsx";

export function PermissionCards(): VNode {
  return (
    <>
      {slice("permissions").value?.map((card) => (
        <Card key={card.key} card={card} />
      ))}
    </>
  );
}

/** The next card moves in under the pointer, so the second half of a double click must not answer it. */
function onSingleClick(intent: Intent): (event: MouseEvent) => void {
  return ({ detail }) => {
    if (detail <= 1) send(intent);
  };
}

function Card({ card: { key, details, options, shortened, ruleOffer } }: { card: PermissionCard }): VNode {
  const { heading, title, reason, command, folder, files, input } = details;
  useEffect(() => announce(`${heading}. ${command ?? title}`), []);
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset cannot shrink to the width of a side bar
    <div class="card permission" role="group" aria-label={heading}>
      <h2>
        <Icon name="shield" /> {heading}
      </h2>
      {command === undefined && !files.some(({ change }) => change) && title && <p>{title}</p>}
      {command !== undefined && <Scrollable>{command}</Scrollable>}
      {folder !== undefined && command === undefined && <p>The agent did not say which command it will run.</p>}
      {folder !== undefined && <p class="muted">Folder: {folder}</p>}
      {files.length > 0 && <Scrollable>{files.map(fileLine).join("\n")}</Scrollable>}
      {input !== undefined && <Scrollable>{input}</Scrollable>}
      {reason && <p>{reason}</p>}
      {shortened && <p>This is cut short. Review shows all of it.</p>}
      <div class="buttons">
        <Button variant="primary" onClick={() => send({ type: "reviewPermission", key })}>
          Review
        </Button>
        {!options.some(isRejection) && (
          <Button onClick={onSingleClick({ type: "answerPermission", key })}>Reject</Button>
        )}
        {options.map(({ id, name }) => (
          <Button key={id} onClick={onSingleClick({ type: "answerPermission", key, optionId: id })}>
            {name}
          </Button>
        ))}
      </div>
      {ruleOffer && (
        <Button variant="link" onClick={onSingleClick({ type: "allowByRule", key })}>
          <span>
            {ruleOffer.split("`").map((part, index) => (index % 2 === 1 ? <code key={part}>{part}</code> : part))}
          </span>
        </Button>
      )}
    </div>
  );
}
