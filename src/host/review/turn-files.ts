import { join } from "node:path";
import type { Checkpoint } from "../../platform/git-checkpoint.ts";
import { isInside } from "../../platform/real-path.ts";
import { type Checkpoints, coveringCheckpoint } from "./checkpoints.ts";
import type { Copies } from "./copies.ts";
import { type FileState, readState, sameState, UNKNOWN } from "./file-state.ts";
import { type OpenTurn, type Step, sameVersion, type TurnRecord, type Version } from "./ledger.ts";
import { CHANGED_FILES_PER_TURN, HELD_PER_TURN } from "./limits.ts";

export interface TurnServices {
  sessionId: string;
  checkpoints: Checkpoints;
  copies: Copies;
  onStep(path: string, step: Step): Promise<void>;
}

const READ_BATCH = 32;

/**
 * Accounts for every change to a file during one turn: as a step of the agent's, or as someone else's.
 * Paths are real paths. Apart from `hold`, only one method may run at a time.
 */
export class TurnFiles {
  /** The files that a tool call changed, by its own account. */
  readonly named = new Set<string>();
  /** The files that the person is moving or deleting in the editor right now. */
  readonly moving = new Set<readonly string[]>();
  readonly #held = new Map<string, Promise<FileState>>();
  #heldBytes = 0;
  /** Each file as the previous finished call on it, or else the checkpoint, had it. */
  readonly #shown = new Map<string, Version>();
  readonly #lastSteps = new Map<string, Step>();
  #latest: Checkpoint[];

  constructor(
    readonly record: TurnRecord,
    readonly open: OpenTurn,
    private readonly services: TurnServices,
  ) {
    this.#latest = open.checkpoints;
    for (const [path, { named }] of Object.entries(record.files)) if (named) this.named.add(path);
  }

  covers(path: string): boolean {
    return coveringCheckpoint(this.open.checkpoints, path) !== undefined;
  }

  /** Remembers a file that the checkpoint leaves out, since a call has named it and may be about to change it. */
  hold(path: string): void {
    if (this.#held.has(path) || this.covers(path)) return;
    if (this.#held.size >= HELD_PER_TURN.files || this.#heldBytes >= HELD_PER_TURN.bytes) return;
    const reading = readState(path);
    this.#held.set(path, reading);
    void reading.then(({ bytes }) => (this.#heldBytes += bytes.length));
  }

  /**
   * A finished call has left the file as `now`. `reported` is what it was before, where the call tells.
   * Returns the file as the previous call left it, and the latest step.
   */
  async callChanged(path: string, now: FileState, reported?: FileState): Promise<{ shown: FileState; step?: Step }> {
    if (!this.open.known[path]) {
      const start = await this.#atStart(path);
      // A call can be announced after its write, when holding the file comes too late.
      const tooLate = !this.covers(path) && (start.kind === "uncopied" ? start === UNKNOWN : sameState(start, now));
      await this.#begin(path, tooLate ? (reported ?? this.#unlessChanged(now)) : start);
    }
    const shown = await this.services.copies.load(this.#shown.get(path) ?? (this.open.known[path] as Version));
    if (!sameState(shown, now)) this.named.add(path);
    await this.#observe(path, now);
    const step = this.#lastSteps.get(path);
    this.#lastSteps.delete(path);
    return step ? { shown, step } : { shown };
  }

  /** The next call's card starts from here. */
  async markShown(path: string, state: FileState): Promise<void> {
    this.#shown.set(path, await this.services.copies.keep(state));
  }

  /** The agent has written over `before` through us. `carried` adds the unsaved edits that its text brought along. */
  async wrote(path: string, before: FileState, carried?: FileState): Promise<void> {
    if (!this.open.known[path] && !this.covers(path)) await this.#begin(path, (await this.#held.get(path)) ?? before);
    if (carried) await this.otherChanged(path, before, carried);
    this.named.add(path);
    await this.#observe(path, await readState(path));
  }

  /** Someone else changed the file. If a sync has already put that down to the agent, this takes it back. */
  async otherChanged(path: string, before: FileState, after: FileState): Promise<void> {
    if (!this.open.known[path] && !this.covers(path) && !this.#held.has(path)) return;
    const earlier = this.open.known[path] ?? (await this.#begin(path, await this.#atStart(path)));
    const version = await this.services.copies.keep(after);
    if (this.record.files[path] || !sameVersion(earlier, version)) await this.#observe(path, before);
    this.open.known[path] = version;
    this.#shown.set(path, version);
  }

  /** Takes a checkpoint, and accounts for what has changed. Returns why that was not possible, if it was not. */
  async sync(everything: boolean): Promise<string | undefined> {
    const { checkpoints, sessionId } = this.services;
    const taken = await checkpoints.take(
      this.open.checkpoints.map(({ folder }) => folder),
      `${sessionId}/latest`,
    );
    const paths = new Set(everything ? Object.keys(this.open.known) : []);
    for (const now of taken.checkpoints) {
      const latest = this.#latest.find(({ folder }) => folder === now.folder) ?? now;
      const changes = await checkpoints.store(now.folder).changes(latest, now);
      const all = [...changes].map(([name, stored]) => ({ path: join(now.folder, name), stored }));
      const unknown = all.filter(({ path }) => !this.open.known[path]);
      const fresh = unknown.filter(({ path }) => this.covers(path));
      if (Object.keys(this.open.known).length + unknown.length > CHANGED_FILES_PER_TURN) {
        taken.problem = `more than ${CHANGED_FILES_PER_TURN.toLocaleString("en")} files changed`;
        continue;
      }
      for (let at = 0; at < fresh.length; at += READ_BATCH) {
        const batch = fresh.slice(at, at + READ_BATCH);
        const states = await checkpoints.statesOf(
          now,
          batch.map(({ stored }) => stored),
        );
        for (const [index, { path }] of batch.entries()) await this.#begin(path, states[index] ?? UNKNOWN);
      }
      for (const { path } of all) paths.add(path);
      for (const name of changedStamps(latest, now)) paths.add(join(now.folder, name));
      this.#latest = this.#latest.map((each) => (each === latest ? now : each));
    }
    for (const [path, held] of everything ? this.#held : [])
      if (!sameState(await held, await readState(path))) paths.add(path);

    for (const path of paths) {
      const now = await readState(path);
      if ([...this.moving].flat().some((moved) => isInside(path, moved)))
        this.open.known[path] = await this.services.copies.keep(now);
      else await this.#observe(path, now);
    }
    return taken.problem;
  }

  async #atStart(path: string): Promise<FileState> {
    const held = this.covers(path) ? undefined : this.#held.get(path);
    return held ?? this.services.checkpoints.stateIn(this.open.checkpoints, path);
  }

  /** A file of which there is no earlier copy was the same before, unless its own clock says otherwise. */
  #unlessChanged(now: FileState): FileState {
    return (now.changedAt ?? 0) > this.record.startedAt ? UNKNOWN : now;
  }

  async #begin(path: string, state: FileState): Promise<Version> {
    const version = await this.services.copies.keep(state);
    this.open.known[path] = version;
    this.#shown.set(path, version);
    return version;
  }

  async #observe(path: string, now: FileState): Promise<void> {
    let before = this.open.known[path];
    if (!before) {
      const start = await this.#atStart(path);
      before = await this.#begin(path, start === UNKNOWN ? this.#unlessChanged(now) : start);
    }
    const after = await this.services.copies.keep(now);
    const change = this.record.files[path] ?? { steps: [], named: false };
    change.named = this.named.has(path);
    if (!sameVersion(before, after)) {
      const last = change.steps.at(-1);
      const first = last && sameVersion(last.after, before) ? (change.steps.pop() as Step).before : before;
      if (!sameVersion(first, after)) change.steps.push({ before: first, after });
      if (change.steps.length > 0) this.record.files[path] = change;
      else delete this.record.files[path];
      this.open.known[path] = after;
      this.#lastSteps.set(path, { before, after });
      await this.services.onStep(path, { before, after });
    }
  }
}

/** The files too large to copy that came, went or changed. */
function changedStamps(from: Checkpoint, to: Checkpoint): string[] {
  const [earlier, later] = [new Map(from.stamps), new Map(to.stamps)];
  return [...earlier.keys(), ...later.keys()].filter((name) => earlier.get(name) !== later.get(name));
}
