import { dirname } from "node:path";
import type { Subscription } from "../../core/emitter.ts";
import type { FileHistory } from "../../core/review/ledger.ts";
import type { Author } from "../../core/review/record.ts";
import { folded } from "../../platform/file-identity.ts";
import { isInside } from "../../platform/real-path.ts";
import type { FileEvents, Operation, Written } from "../files/file-events.ts";
import type { Changes } from "./changes.ts";
import { followMove, seeOutside } from "./outside.ts";
import type { Tracker } from "./tracker.ts";
import { isSameText } from "./turn-files.ts";

const LOOK_DELAY_MS = 200;
/** A look waits for a lull in the agent's updates, but no longer than this. */
const LULL_MS = 1500;
const POLL_MS = 5000;
const COMMIT_POLL_MS = 2000;

/** Decides when a session looks at its files, and passes on what others are known to have done to them. */
export class Watch {
  readonly #subscriptions: Subscription[];
  readonly #commitTimer: NodeJS.Timeout;
  #lookTimer: NodeJS.Timeout | undefined;
  #pollTimer: NodeJS.Timeout | undefined;
  #spoke: NodeJS.Immediate | undefined;
  #lookAskedAt = 0;
  #lookMs = 0;

  constructor(
    private readonly sessionId: string,
    private readonly changes: Changes,
    private readonly tracker: Tracker,
    events: FileEvents,
  ) {
    this.#subscriptions = [
      events.onDidChange((paths) => void this.refresh(paths)),
      events.onDidWrite((written) => this.#otherWrote(written)),
      events.onWillOperate((operation) => this.#follow(operation)),
    ];
    // The repository may lie above the folder that the editor watches.
    const askGit = (): unknown => changes.list().length > 0 && tracker.commits.haveMoved && this.refresh([]);
    this.#commitTimer = setInterval(askGit, COMMIT_POLL_MS).unref();
  }

  /** Whether a write to this path matters here. */
  follows(path: string): boolean {
    return this.tracker.open !== undefined || this.changes.fileAt(path)?.state === "open";
  }

  /** These files or folders have changed on disk, or any may have. */
  async refresh(paths?: readonly string[]): Promise<void> {
    const { changes, tracker } = this;
    if (tracker.open) return this.lookSoon();
    if (paths && this.#filesAt(paths).length === 0 && (changes.ledger.files.size === 0 || !tracker.commits.haveMoved))
      return;
    await changes.inBackground(() => tracker.catchUp(this.#filesAt(paths)));
  }

  /** A large folder is looked at less often, so that this takes a quarter of the time at most. */
  lookSoon(): void {
    const { open } = this.tracker;
    if (!open || open.files.latest.length === 0 || this.#lookTimer) return;
    const look = async (): Promise<void> => {
      this.#lookTimer = undefined;
      const start = performance.now();
      if (this.tracker.open === open) await this.tracker.catchUp([]);
      this.#lookMs = performance.now() - start;
    };
    this.#lookAskedAt = performance.now();
    this.#lookTimer = setTimeout(() => this.changes.inBackground(look), Math.max(LOOK_DELAY_MS, 3 * this.#lookMs));
  }

  /** The editor's watcher can miss a change, so a silent agent's folders are looked at too, for a fiftieth of the time. */
  turnBegan(): void {
    const look = (): void => {
      this.lookSoon();
      this.turnBegan();
    };
    this.#pollTimer = setTimeout(look, Math.max(POLL_MS, 50 * this.#lookMs)).unref();
  }

  /** Starting git would hold up a stream, and a tool call that ends brings a look anyway. */
  agentSpoke(): void {
    // What is read together counts once.
    this.#spoke ??= setImmediate(() => {
      this.#spoke = undefined;
      this.#pollTimer?.refresh();
      if (this.#lookTimer && performance.now() - this.#lookAskedAt < LULL_MS) this.#lookTimer.refresh();
    });
  }

  turnEnded(): void {
    clearTimeout(this.#pollTimer);
    clearTimeout(this.#lookTimer);
    this.#pollTimer = undefined;
    this.#lookTimer = undefined;
  }

  dispose(): void {
    this.turnEnded();
    clearInterval(this.#commitTimer);
    for (const subscription of this.#subscriptions) subscription.dispose();
  }

  #filesAt(paths: readonly string[] | undefined): FileHistory[] {
    const open = [...this.changes.ledger.files.values()].filter(({ state }) => state === "open");
    if (!paths) return open;
    const changed = new Set(paths.map(folded));
    const answers = new Map<string, boolean>();
    function isIn(path: string): boolean {
      const answer =
        answers.get(path) ?? (changed.has(folded(path)) || (dirname(path) !== path && isIn(dirname(path))));
      answers.set(path, answer);
      return answer;
    }
    return changed.size === 0 ? [] : open.filter(({ path }) => isIn(path));
  }

  #otherWrote({ path: given, before, after, by }: Written): void {
    const { changes, tracker } = this;
    if ((by !== "person" && by.session === this.sessionId) || !this.follows(given)) return;
    const author: Author = { by: by === "person" ? "person" : "other" };
    void changes.inBackground(async () => {
      const path = changes.names.of(given);
      if (tracker.open) return tracker.open.files.otherWrote(path, before, after, author);
      const file = changes.ledger.files.get(path);
      if (!file) return;
      if (before && !isSameText(before, changes.copies.load(file.current))) seeOutside(changes, file, before);
      changes.change(path, file.current, after, author);
      seeOutside(changes, file);
    });
  }

  /** Nothing else is recorded while the operation runs, so what it does to its paths is the person's alone. */
  #follow({ paths, done, waitUntil }: Operation): void {
    const { changes, tracker } = this;
    if (!tracker.open && changes.ledger.files.size === 0) return;
    const isMeant = (path: string): boolean => paths.some((each) => isInside(path, each));
    let begin = (): void => {};
    const ready = new Promise<void>((resolve) => (begin = resolve));
    const followed = changes.inBackground(async () => {
      await tracker.open?.look();
      begin();
      const moves = await done;
      for (const { from, to } of moves) followMove(changes, from, to);
      if (tracker.open) await tracker.open.look((path) => (isMeant(path) ? { by: "person" } : undefined));
      else await tracker.catchUp(this.#filesAt(paths));
    });
    waitUntil(Promise.race([ready, followed]));
  }
}
