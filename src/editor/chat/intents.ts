import type { Intent } from "../../core/messages.ts";
import type { OpenSession } from "../../host/features.ts";
import { reportingErrors } from "../commands.ts";

type Handlers = {
  [Type in Intent["type"]]?: (intent: Extract<Intent, { type: Type }>, session: OpenSession) => unknown;
};

/** Takes each validated message from a page to the feature that handles it. */
export class Intents {
  readonly #handlers: Handlers = {};

  /** What a handler throws is shown to the person. */
  handle(handlers: Handlers): void {
    Object.assign(this.#handlers, handlers);
  }

  dispatch(intent: Intent, session: OpenSession): void {
    const handler = this.#handlers[intent.type] as ((intent: Intent, session: OpenSession) => unknown) | undefined;
    void reportingErrors(() => handler?.(intent, session));
  }
}
