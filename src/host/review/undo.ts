import { Serial } from "../../base/serial.ts";
import type { FileHistory } from "../../core/review/ledger.ts";
import type { EventOf, Write } from "../../core/review/record.ts";
import { haveSwitched } from "../../platform/git-repository.ts";
import type { Work } from "../work/work.ts";
import type { Job } from "./changes.ts";
import type { FilePlan, Target } from "./file-plan.ts";
import { CHANGED, carryOut, type RestoreServices, type Skipped } from "./restore.ts";
import type { Tracker } from "./tracker.ts";
import { noteStaging } from "./turn-staging.ts";
import { UndoPlanner, type UndoRequest } from "./undo-planner.ts";
import { askAboutOverlaps, questioned, type UndoQuestions } from "./undo-questions.ts";

export interface UndoServices extends RestoreServices {
  tracker: Tracker;
  questions: UndoQuestions;
}

export type UndoResult =
  /** `repeated`: the same undo was already under way, as after a double click. */
  | { outcome: "nothing" | "cancelled" | "repeated" }
  | {
      outcome: "done";
      /** The id that `redo` takes. */
      id: number;
      label: string;
      written: string[];
      skipped: Skipped[];
      /** Some of what was undone is in a commit, which stays. */
      committed: boolean;
      /** The person chose to leave the changes that no tool call reported. */
      leftUnreported?: boolean | undefined;
      /** Why a turn may have changed more than was undone. */
      missed?: string | undefined;
    };

const ATTEMPTS = 3;

/** Takes back a work's changes: a hunk, files, a turn, or every turn from a prompt on. One runs at a time. */
export class Undo {
  readonly #serial = new Serial();
  readonly #underWay = new Set<string>();
  readonly #planner: UndoPlanner;

  constructor(
    private readonly review: { work: Work; folders: readonly string[] },
    private readonly services: UndoServices,
  ) {
    this.#planner = new UndoPlanner(services);
  }

  /** Takes back the latest turn that changed files and has not been undone. */
  lastTurn(): Promise<UndoResult> {
    return this.#undo("last turn", true, (job) => this.#planner.lastTurn(job));
  }

  /** Brings files back to how they were before this prompt. */
  async since(turnId: string): Promise<UndoResult> {
    const { ledger, loaded } = this.services.changes;
    await loaded;
    const first = ledger.turns.findIndex(({ id }) => id === turnId);
    if (first < 0) throw new Error("There is no checkpoint for this prompt any more.");
    return this.turns(ledger.turns.slice(first).map(({ id }) => id));
  }

  /** Takes back these turns, kept changes included. An id that is not on record is passed over. `only` limits that to some files. */
  turns(ids: readonly string[], only?: readonly string[]): Promise<UndoResult> {
    const { changes, tracker } = this.services;
    return this.#undo(`turns ${ids}`, true, (job) => {
      const turns = changes.ledger.turns.filter((turn) => ids.includes(turn.id) && !changes.ledger.isUndone(turn));
      const changing = turns.filter((turn) => turn.files.size > 0 || tracker.missedIn(turn));
      return this.#planner.turns(job, changing, only);
    });
  }

  /** Brings back the uncommitted work that a turn wiped, by taking back that turn in those files. */
  wipe(): Promise<UndoResult> {
    return this.#undo("wipe", true, (job) => this.#planner.wiped(job));
  }

  /** Takes back what is still to review in these files, or in all. With `hunk`, it takes back only that one. */
  files(paths?: readonly string[], hunk?: string): Promise<UndoResult> {
    const { changes } = this.services;
    // The files are chosen now, as the person sees them. A running turn may list more before the undo can begin.
    const chosen = changes.filesAt(paths);
    return this.#undo(JSON.stringify([paths, hunk]), false, (job) =>
      this.#planner.unreviewed(job, paths || chosen.length > 0 ? chosen : changes.filesAt(), hunk),
    );
  }

  /** Takes back an undo, or else the latest, even one that was cut short. */
  redo(id?: number): Promise<UndoResult> {
    const { changes } = this.services;
    return this.#alone(`redo ${id}`, async () => {
      const { undo, plans } = await changes.run(async (job) => {
        const undo = id === undefined ? changes.ledger.lastUndo : changes.ledger.undos.find((each) => each.id === id);
        if (!undo) return { undo, plans: [] };
        const targetOf = (file: FileHistory): Target => ({ undo: undo.id, write: undo.writes.get(file) as Write });
        return { undo, plans: await this.#planner.plan(job, [...undo.writes.keys()], targetOf) };
      });
      if (!undo) return { outcome: "nothing" };
      return this.#write({ labelOf: () => undo.label, since: undo.since }, plans, "redo", (writes) => ({
        type: "redo",
        id: undo.id,
        writes,
      }));
    });
  }

  #undo(
    key: string,
    isOfTurns: boolean,
    describe: (job: Job) => Promise<UndoRequest | undefined>,
  ): Promise<UndoResult> {
    const { changes, questions, tracker } = this.services;
    return this.#alone(key, async () => {
      if (isOfTurns) this.review.work.check("undo");
      const request = await changes.run(async (job) => {
        if (tracker.open?.hasEnded) await tracker.recordDisk(job);
        return describe(job);
      });
      if (!request || request.plans.length === 0) {
        const missed = isOfTurns && changes.ledger.turns.slice(-1).map((turn) => tracker.missedIn(turn))[0];
        if (missed && tracker.open) throw new Error(`The last turn cannot be undone yet: ${missed}.`);
        return { outcome: "nothing" };
      }
      const { labelOf, turns, instead } = request;
      if (instead && !(await questions.earlierTurn({ title: turns[0]?.title ?? "", reason: instead })))
        return { outcome: "cancelled" };
      const agreed = await this.#confirm(request);
      if (!agreed) return { outcome: "cancelled" };

      const { scope, plans } = agreed;
      const since = turns[0]?.at ?? Date.now();
      const result = await this.#write({ labelOf, since }, plans, "undo", (writes, label) => {
        if (isOfTurns) this.review.work.check("undo");
        const { lastUndo, lastUndoId } = changes.ledger;
        // One that was cut short goes on, so that one Redo takes back both parts.
        const id = lastUndo && writes.some(({ path }) => lastUndo.unwritten.has(path)) ? lastUndo.id : lastUndoId + 1;
        const whole = request.isPartial ? [] : (scope.turns ?? []);
        // A hunk's id comes from the replay, so each write names its lines instead.
        return {
          type: "undo",
          id,
          label,
          at: Date.now(),
          since,
          scope: { ...scope, hunk: undefined },
          turns: whole,
          writes,
        };
      });
      const missed = isOfTurns ? turns.map((turn) => tracker.missedIn(turn)).find(Boolean) : undefined;
      return result.outcome === "done" ? { ...result, missed, leftUnreported: scope.known } : result;
    });
  }

  async #write(
    { labelOf, since }: Pick<UndoRequest, "labelOf"> & { since: number },
    plans: readonly FilePlan[],
    cause: "undo" | "redo",
    eventOf: (writes: Write[], label: string) => EventOf<"undo" | "redo">,
  ): Promise<UndoResult> {
    const { changes, questions, tracker } = this.services;
    const possible = plans.filter(({ uncopied }) => !uncopied);
    const overlapping = questioned(
      possible.filter(({ overlap }) => overlap),
      (path) => changes.label(path),
    );
    const sides = await askAboutOverlaps(questions, overlapping, cause);
    if (!sides) return { outcome: "cancelled" };

    return changes.run(async (job) => {
      const skipped = plans.flatMap(({ uncopied, file }) =>
        uncopied ? { path: file.path, reason: "there is no copy of it" } : [],
      );
      const outdated = new Set(
        possible.filter(({ file, steps }) => file.steps.length !== steps).map(({ file }) => file.path),
      );
      const planned = possible.flatMap((plan) => plan.write(sides.get(plan.file.path) ?? "ours") ?? []);
      const writes = planned.map(({ write }) => write);
      const label = labelOf(writes);
      const event = eventOf(writes, label);
      if (tracker.open) await noteStaging(job, this.review.folders, tracker.open.record);
      const failed = await carryOut(job, event, planned, { since, outdated }, this.services);
      const left = new Set(failed.map(({ path }) => path));
      const written = writes.map(({ path }) => path).filter((path) => !left.has(path));
      const committed = cause === "undo" && possible.some((plan) => plan.committed);
      return { outcome: "done", id: event.id, label, written, skipped: [...skipped, ...failed], committed };
    });
  }

  /** A change that no evidence accounts for may be the person's. Undefined if cancelled. */
  async #confirm({ plans, scope, turns }: UndoRequest): Promise<Pick<UndoRequest, "plans" | "scope"> | undefined> {
    const { changes, questions, tracker } = this.services;
    const doubtful = plans.filter(({ unknown, uncopied }) => unknown && !uncopied);
    if (doubtful.length === 0) return { plans, scope };

    const authors = plans.flatMap(({ file }) =>
      file.steps.flatMap((step) => (step.type === "change" ? step.author : [])),
    );
    const ids = new Set(turns.map(({ id }) => id));
    const theirs = authors.filter(({ turn = "" }) => ids.has(turn));
    const cautions = new Set([
      ...turns.flatMap((turn) => (turn === tracker.open?.record ? (tracker.open.caution ?? []) : turn.cautions)),
      ...theirs.flatMap(({ perhaps }) =>
        perhaps ? `The session ${perhaps} was working meanwhile, and may have made some of these changes.` : [],
      ),
    ]);
    if (turns.some((turn) => turn.branches.length > 0 && haveSwitched(this.review.folders, turn.branches)))
      cautions.add("Another branch is checked out than when these changes began.");
    const answer = await questions.unnamed({
      files: questioned(doubtful, (path) => changes.label(path)),
      cautions: [...cautions],
      hasKnown: !scope.hunk && plans.some(({ known }) => known),
    });
    if (answer !== "known") return answer && { plans, scope };
    const known = { ...scope, known: true };
    const files = plans.map(({ file }) => file);
    return {
      scope: known,
      plans: await changes.run((job) => this.#planner.plan(job, files, () => ({ scope: known }))),
    };
  }

  async #alone(key: string, work: () => Promise<UndoResult>): Promise<UndoResult> {
    if (this.#underWay.has(key)) return { outcome: "repeated" };
    this.#underWay.add(key);
    return this.#serial.run(() => untilUnchanged(work)).finally(() => this.#underWay.delete(key));
  }
}

/** A file that changed between the plan and the write, as by Auto Save, is planned again. */
async function untilUnchanged(work: () => Promise<UndoResult>, attempt = 1): Promise<UndoResult> {
  const first = await work();
  if (first.outcome !== "done" || attempt === ATTEMPTS || !first.skipped.some(({ reason }) => reason === CHANGED))
    return first;
  const rest = await untilUnchanged(work, attempt + 1);
  if (rest.outcome !== "done") return first;
  return {
    ...rest,
    label: first.label,
    written: [...first.written, ...rest.written],
    committed: first.committed || rest.committed,
  };
}
