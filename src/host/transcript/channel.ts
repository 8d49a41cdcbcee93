import type { Intent } from "../../core/messages.ts";
import type { Patch } from "../../core/transcript/messages.ts";
import type { Session } from "../sessions/session.ts";

export class Channel {
  readonly receive: (intent: Intent) => void;
  readonly dispose: () => void;

  constructor(session: Session, post: (patch: Patch) => void) {
    const send = (): void => post({ slices: session.view.all(), count: 0, window: { from: 0, to: 0 }, rows: [] });
    this.receive = (intent) => intent.type === "ready" && send();
    this.dispose = session.view.onDidChange(send).dispose;
  }
}
