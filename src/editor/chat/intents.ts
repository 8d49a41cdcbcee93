import type { Intent } from "../../core/messages.ts";
import type { Session } from "../../host/sessions/session.ts";
import { reportingErrors } from "../commands.ts";

type Handlers = {
  [Type in Intent["type"]]?: (intent: Extract<Intent, { type: Type }>, session: Session) => unknown;
};

/** Takes each validated message from a page to the feature that handles it. */
export class Intents {
  readonly #handlers: Handlers = {};

  /** What a handler throws is shown to the person. */
  handle(handlers: Handlers): void {
    Object.assign(this.#handlers, handlers);
  }

  dispatch(intent: Intent, session: Session): void {
    const handler = this.#handlers[intent.type] as ((intent: Intent, session: Session) => unknown) | undefined;
    void reportingErrors(() => handler?.(intent, session));
  }
}
