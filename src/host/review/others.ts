import { type FileState, readState } from "./file-state.ts";
import type { Step } from "./ledger.ts";
import type { Review } from "./review.ts";
import type { TurnFiles } from "./turn-files.ts";

/** A checkpoint sees every change to a folder. This tells each running turn which ones were not its agent's. */
export class Others {
  /** For each running turn, the files that another session's calls have changed meanwhile. */
  readonly #foreign = new WeakMap<TurnFiles, Map<string, { by: Review; said: boolean }>>();

  constructor(private readonly reviews: () => Review[]) {}

  get anyRunning(): boolean {
    return this.#running().length > 0;
  }

  personChanged(path: string, before: FileState, after: FileState, running = this.#running()): void {
    for (const { review, turn } of running)
      void review.changes.inBackground(() => turn.otherChanged(path, before, after));
  }

  /** Call before the person saves a file, and the result once it is saved. `before` is its bytes, if it is too late to read them. */
  async personWillSave(path: string, before?: Uint8Array): Promise<() => Promise<void>> {
    const running = this.#running();
    if (running.length === 0) return async () => {};
    const state = await readState(path);
    const earlier = before ? { kind: state.kind, bytes: Buffer.from(before) } : state;
    return async () => this.personChanged(path, earlier, await readState(path), running);
  }

  /** Call before the person creates, moves or deletes files or folders, and the result afterwards. */
  async personWillMove(paths: readonly string[]): Promise<() => Promise<void>> {
    const running = this.#running();
    const inEachTurn = async (job: (turn: TurnFiles) => Promise<void>): Promise<void> => {
      await Promise.all(running.map(({ review, turn }) => review.changes.inBackground(() => job(turn))));
    };
    await inEachTurn(async (turn) => {
      await turn.sync(false);
      turn.moving.add(paths);
    });
    return () =>
      inEachTurn(async (turn) => {
        if (turn.moving.has(paths)) await turn.sync(false).finally(() => turn.moving.delete(paths));
      });
  }

  /** A finished call of this session has changed a file. */
  async agentChanged(by: Review, path: string, step: Step | undefined): Promise<void> {
    if (by.tracker.turn) this.#sayIfShared(by, by.tracker.turn, path);
    const running = this.#running().filter(({ review }) => review !== by);
    if (!step || running.length === 0) return;
    const [before, after] = await Promise.all([
      by.changes.copies.load(step.before),
      by.changes.copies.load(step.after),
    ]);
    for (const { review, turn } of running) {
      void review.changes.inBackground(async () => {
        await turn.otherChanged(path, before, after);
        const foreign = this.#foreign.get(turn) ?? new Map();
        this.#foreign.set(turn, foreign);
        if (!foreign.has(path)) foreign.set(path, { by, said: false });
        this.#sayIfShared(review, turn, path);
      });
    }
  }

  turnEnded(review: Review, turn: TurnFiles): void {
    for (const path of this.#foreign.get(turn)?.keys() ?? []) this.#sayIfShared(review, turn, path);
  }

  /** A sentence for each other open session whose turns have changed one of these files since a time. */
  since(review: Review, since: number, paths: readonly string[]): string[] {
    const wanted = new Set(paths);
    return this.reviews().flatMap((other) => {
      const turns = other.changes.ledger.turns.filter(({ endedAt = Infinity }) => endedAt >= since);
      const shared = turns.flatMap(({ files }) => Object.keys(files)).filter((path) => wanted.has(path));
      if (other === review || shared.length === 0) return [];
      return `The session ${nameOf(other)} was working meanwhile, and may have made some of these changes.`;
    });
  }

  #sayIfShared(review: Review, turn: TurnFiles, path: string): void {
    const foreign = this.#foreign.get(turn)?.get(path);
    if (!foreign || foreign.said || !(turn.record.files[path] || turn.named.has(path))) return;
    foreign.said = true;
    const { by } = foreign;
    const theirs = by.tracker.turn && this.#foreign.get(by.tracker.turn);
    if (by.tracker.turn)
      this.#foreign.set(by.tracker.turn, (theirs ?? new Map()).set(path, { by: review, said: true }));
    for (const [here, there] of [
      [review, by],
      [by, review],
    ] as const) {
      const title = `The session ${nameOf(there)} has also changed ${here.label(path)}.`;
      here.session.record({
        type: "notice",
        severity: "warning",
        title,
        detail: "Check that both changes still work.",
      });
    }
  }

  #running(): { review: Review; turn: TurnFiles }[] {
    return this.reviews().flatMap((review) => (review.tracker.turn ? { review, turn: review.tracker.turn } : []));
  }
}

function nameOf({ session }: Review): string {
  return `"${session.title}" (${session.agentName})`;
}
