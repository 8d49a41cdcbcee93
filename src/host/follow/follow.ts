import { resolve } from "node:path";
import type { ToolLocation } from "../../core/thread/entries.ts";
import { isNetworkPath } from "../../core/transcript/links.ts";
import type { Session } from "../sessions/session.ts";

/** While follow mode is on, shows each place that the running turn's tool calls name. */
export class Follower {
  #last: ToolLocation | undefined;
  #next: ToolLocation | undefined;
  #showing = false;

  constructor(
    private readonly session: Session,
    private readonly show: (location: ToolLocation) => Promise<void>,
  ) {
    session.view.set("following", this.isOn);
    session.onEvent((event, [index = -1]) => {
      // A replay is no work in progress. A new file can be shown only once its call has completed.
      if (event.type !== "tool" || session.turn?.state.is !== "sent") return;
      if (!event.locations && event.status !== "completed") return;
      const entry = session.thread.entries[index];
      if (entry?.type !== "tool") return;
      const location = entry.locations.at(-1) ?? entry.content.findLast((content) => content.type === "diff");
      if (!location) return;
      this.#last = { path: location.path, line: "line" in location ? location.line : undefined };
      if (this.isOn) void this.#catchUp();
    });
  }

  get isOn(): boolean {
    return this.session.saved.get("following") === true;
  }

  set(on: boolean): void {
    this.session.saved.set("following", on || undefined);
    this.session.view.set("following", on);
    void this.#catchUp();
  }

  /** Of the places that come while one is being shown, only the last is. */
  async #catchUp(): Promise<void> {
    this.#next = this.isOn && this.session.visible ? this.#last : undefined;
    if (this.#showing) return;
    this.#showing = true;
    while (this.#next) {
      const location = { ...this.#next, path: resolve(this.session.cwd, this.#next.path) };
      this.#next = undefined;
      // A folder, a binary file, or a file that is not there yet has nothing to show.
      if (!isNetworkPath(location.path)) await this.show(location).catch(() => {});
    }
    this.#showing = false;
  }
}
