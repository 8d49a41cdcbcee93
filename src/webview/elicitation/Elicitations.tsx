import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { type ElicitationAnswer, webAddress } from "../../core/elicitation/elicitation.ts";
import type { OpenElicitation } from "../../core/elicitation/messages.ts";
import { send, slice } from "../store.ts";
import { announce } from "../ui/Announcer.tsx";
import { Button, IconButton } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Form } from "./Form.tsx";

/** Questions are shown one at a time, so a form never moves while it is being filled in. */
export function Elicitations(): ComponentChildren {
  const [first, ...waiting] = slice("elicitations").value ?? [];
  return first && <Card key={first.id} open={first} waiting={waiting.length} />;
}

function Card({ open, waiting }: { open: OpenElicitation; waiting: number }): VNode {
  const { id, request } = open;
  const agent = slice("session").value?.agentName ?? "The agent";
  const asker = request.subagent ? `${agent}'s subagent "${request.subagent}"` : agent;
  const heading = request.mode === "url" ? `${asker} asks you to open a page` : `${asker} asks`;
  const answer = (action: ElicitationAnswer["action"]): void => send({ type: "answerElicitation", id, action });
  useEffect(() => announce(`${heading}: ${request.message}`), []);

  const decline = <Button onClick={() => answer("decline")}>Decline</Button>;
  return (
    <section class="card elicitation" aria-labelledby="elicitation-heading" onClickCapture={ignoreSecondClick}>
      <header>
        <Icon name={request.mode === "url" ? "link-external" : "question"} />
        <h2 id="elicitation-heading">{heading}</h2>
        {waiting > 0 && <span class="muted">{waiting} more</span>}
        <IconButton icon="close" label="Dismiss without answering" onClick={() => answer("cancel")} />
      </header>
      <p class="elicitation-message">{request.message}</p>
      {request.mode === "form" ? (
        <Form open={open} form={request} onSubmit={() => answer("accept")}>
          {decline}
        </Form>
      ) : (
        <Address url={request.url} onOpen={() => answer("accept")}>
          {decline}
        </Address>
      )}
    </section>
  );
}

/** The next question's buttons appear where these were, and a double click must not answer it too. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

function Address({ url, onOpen, children }: { url: string; onOpen(): void; children: ComponentChildren }): VNode {
  const address = webAddress(url);
  return (
    <>
      <code class="elicitation-url">{address?.href ?? url}</code>
      {!address && <p class="muted">This is not a web address, so it cannot be opened from here.</p>}
      <div class="buttons">
        {address && (
          <Button variant="primary" onClick={onOpen}>
            Open {address.host}
          </Button>
        )}
        {children}
      </div>
    </>
  );
}
