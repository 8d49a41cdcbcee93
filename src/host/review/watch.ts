import { dirname } from "node:path";
import type { Subscription } from "../../core/emitter.ts";
import type { FileHistory } from "../../core/review/ledger.ts";
import type { Author } from "../../core/review/record.ts";
import { folded } from "../../platform/file-identity.ts";
import { isInside } from "../../platform/real-path.ts";
import type { FileEvents, Operation, Written } from "../files/file-events.ts";
import type { Changes, Job } from "./changes.ts";
import { recordMove, recordOutside } from "./outside.ts";
import type { Tracker } from "./tracker.ts";
import { isSameText } from "./turn-files.ts";

const SCAN_DELAY_MS = 200;
/** A scan waits for a lull in the agent's updates, but no longer than this. */
const LULL_MS = 1500;
const POLL_MS = 5000;
const COMMIT_POLL_MS = 2000;

/** Decides when a work's files are read again, and passes on what others are known to have done to them. */
export class Watch {
  readonly #subscriptions: Subscription[];
  readonly #commitTimer: NodeJS.Timeout;
  #scanTimer: NodeJS.Timeout | undefined;
  #pollTimer: NodeJS.Timeout | undefined;
  #spoke: NodeJS.Immediate | undefined;
  #scanAskedAt = 0;
  #scanMs = 0;

  constructor(
    private readonly workId: string,
    private readonly changes: Changes,
    private readonly tracker: Tracker,
    events: FileEvents,
  ) {
    this.#subscriptions = [
      events.onDidChange((paths) => void this.refresh(paths)),
      events.onDidWrite((written) => this.#otherWrote(written)),
      events.onWillOperate((operation) => this.#recordOperation(operation)),
    ];
    // The repository may lie above the folder that the editor watches.
    const askGit = (): unknown => changes.ledger.files.size > 0 && tracker.commits.haveMoved && this.refresh([]);
    this.#commitTimer = setInterval(askGit, COMMIT_POLL_MS).unref();
  }

  /** Whether a write to this path matters here. */
  caresAbout(path: string): boolean {
    return this.tracker.open !== undefined || this.changes.fileAt(path)?.state === "open";
  }

  /** These files or folders have changed on disk, or any may have. */
  async refresh(paths?: readonly string[]): Promise<void> {
    const { changes, tracker } = this;
    if (tracker.open) return this.scanSoon();
    if (paths && this.#filesAt(paths).length === 0 && (changes.ledger.files.size === 0 || !tracker.commits.haveMoved))
      return;
    await changes.inBackground((job) => tracker.recordDisk(job, this.#filesAt(paths)));
  }

  /** A large folder is scanned less often, so that this takes a quarter of the time at most. */
  scanSoon(): void {
    const { open } = this.tracker;
    if (!open || open.files.latest.length === 0 || this.#scanTimer) return;
    const scan = async (job: Job): Promise<void> => {
      this.#scanTimer = undefined;
      const start = performance.now();
      if (this.tracker.open === open) await this.tracker.recordDisk(job);
      this.#scanMs = performance.now() - start;
    };
    this.#scanAskedAt = performance.now();
    this.#scanTimer = setTimeout(() => this.changes.inBackground(scan), Math.max(SCAN_DELAY_MS, 3 * this.#scanMs));
  }

  /** The editor's watcher can miss a change, so a silent agent's folders are scanned too, for a fiftieth of the time. */
  turnBegan(): void {
    const poll = (): void => {
      this.scanSoon();
      this.turnBegan();
    };
    clearTimeout(this.#pollTimer);
    this.#pollTimer = setTimeout(poll, Math.max(POLL_MS, 50 * this.#scanMs)).unref();
  }

  /** Starting git would hold up a stream, and a tool call that ends brings a scan anyway. */
  agentSpoke(): void {
    // What is read together counts once.
    this.#spoke ??= setImmediate(() => {
      this.#spoke = undefined;
      this.#pollTimer?.refresh();
      if (this.#scanTimer && performance.now() - this.#scanAskedAt < LULL_MS) this.#scanTimer.refresh();
    });
  }

  turnEnded(): void {
    clearTimeout(this.#pollTimer);
    clearTimeout(this.#scanTimer);
    this.#pollTimer = undefined;
    this.#scanTimer = undefined;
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
    if ((by !== "person" && by.session === this.workId) || !this.caresAbout(given)) return;
    const author: Author = { by: by === "person" ? "person" : "other" };
    void changes.inBackground(async (job) => {
      const path = changes.names.of(given);
      if (tracker.open && by === "person") changes.staging.savedInTurn.add(path);
      if (tracker.open) return tracker.open.files.otherWrote(job, path, before, after, author);
      const file = changes.ledger.files.get(path);
      if (!file) return;
      if (before && !isSameText(before, changes.copies.load(file.current))) recordOutside(job, file, before);
      job.change(path, file.current, after, author);
      recordOutside(job, file);
    });
  }

  /** Nothing else is recorded while the operation runs, so what it does to its paths is the person's alone. */
  #recordOperation({ paths, done, waitUntil }: Operation): void {
    const { changes, tracker } = this;
    if (!tracker.open && changes.ledger.files.size === 0) return;
    const isMeant = (path: string): boolean => paths.some((each) => isInside(path, each));
    let begin = (): void => {};
    const ready = new Promise<void>((resolve) => (begin = resolve));
    const recorded = changes.inBackground(async (job) => {
      await tracker.open?.scan(job);
      begin();
      const moves = await done;
      for (const { from, to } of moves) recordMove(job, from, to);
      if (tracker.open) await tracker.open.scan(job, (path) => (isMeant(path) ? { by: "person" } : undefined));
      else await tracker.recordDisk(job, this.#filesAt(paths));
    });
    waitUntil(Promise.race([ready, recorded]));
  }
}
