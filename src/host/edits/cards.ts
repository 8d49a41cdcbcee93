import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { describeEdit, type FileEdit, type Sides } from "../../core/edits/edit.ts";
import { fragmentSides } from "../../core/edits/place.ts";
import type { ToolDiff, ToolEntry } from "../../core/thread/entries.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { findTool } from "../../core/thread/thread.ts";
import { isFinished } from "../../core/thread/update.ts";
import type { Documents } from "../files/documents.ts";
import { realOrGiven } from "../files/paths.ts";
import type { Changes } from "../review/changes.ts";
import { type FileState, readState, UNKNOWN } from "../review/file-state.ts";
import type { Step } from "../review/ledger.ts";
import type { Tracker } from "../review/tracker.ts";
import type { TurnFiles } from "../review/turn-files.ts";
import type { Session } from "../sessions/session.ts";
import { finishedEdit, reportedState } from "./finished-edit.ts";
import { proposalsOf, reportedDiffs } from "./proposal.ts";

export interface CardServices {
  changes: Changes;
  tracker: Tracker;
  documents: Documents;
  /** A finished call has changed a file. */
  onChanged(path: string, step: Step | undefined): Promise<void>;
}

interface Named {
  path: string;
  real: string;
  diffs: ToolDiff[];
  now: FileState;
}

const FILES_PER_CALL = 200;
/** Stands for a file that a call says it deleted, and of which there is no copy. */
const DELETED: FileState = { kind: "uncopied", bytes: Buffer.from("deleted") };

/** Gives each tool call its `edits`: first what it proposes, and once it has finished, for good, what it did. */
export class Cards {
  /** The newest report on each call that is being worked on. */
  readonly #latest = new WeakMap<ToolEntry, ThreadEvent>();
  readonly #settled = new WeakSet<ToolEntry>();

  constructor(
    private readonly session: Session,
    private readonly services: CardServices,
  ) {}

  /** `index` is that of the entry that the event changed. */
  onEvent(event: ThreadEvent, index: number): void {
    if (event.type !== "toolContent" && (event.type !== "tool" || event.edits)) return;
    const tool = this.session.thread.entries[index];
    if (tool?.type !== "tool" || this.#settled.has(tool)) return;
    const blocks = event.type === "tool" ? (event.content ?? []) : [event.content];
    const hasDiffs = blocks.some(({ type }) => type === "diff");
    const hasPaths = hasDiffs || (event.type === "tool" && Boolean(event.locations?.length));

    if (!this.session.live) {
      // A replay: the files have moved on since.
      if (hasDiffs) this.#recordUnplaced(tool);
      return;
    }
    const { turn } = this.services.tracker;
    if (turn && hasPaths && !isFinished(tool.status)) this.#hold(turn, tool);
    const justFinished = isFinished(tool.status) && (hasPaths || (event.type === "tool" && event.status !== undefined));
    const onlyLooks =
      (tool.kind === "read" || tool.kind === "search") && !tool.content.some(({ type }) => type === "diff");
    if (justFinished && !onlyLooks) this.#finish(tool, event, turn);
    else if (hasDiffs) void this.#propose(tool, event).catch((error) => this.session.warn(error));
  }

  #paths(tool: ToolEntry): Map<string, ToolDiff[]> {
    const paths = new Map([...reportedDiffs(tool)].map(([path, diffs]) => [resolve(this.session.cwd, path), diffs]));
    for (const location of tool.locations) {
      const path = resolve(this.session.cwd, location.path);
      if (!paths.has(path) && paths.size < FILES_PER_CALL) paths.set(path, []);
    }
    return paths;
  }

  #hold(turn: TurnFiles, tool: ToolEntry): void {
    for (const path of this.#paths(tool).keys())
      if (!turn.covers(path)) void realOrGiven(path).then((real) => turn.hold(real));
  }

  async #propose(tool: ToolEntry, event: ThreadEvent): Promise<void> {
    this.#latest.set(tool, event);
    const proposals = await proposalsOf(tool, this.session.cwd, this.services.documents);
    const edits = await Promise.all(
      proposals.map(({ edit, sides, placed }) => this.#store(edit, placed ? sides : undefined)),
    );
    if (this.#latest.get(tool) === event) this.#record(tool, edits);
  }

  #finish(tool: ToolEntry, event: ThreadEvent, turn: TurnFiles | undefined): void {
    const { changes, tracker } = this.services;
    tracker.syncSoon();
    const paths = this.#paths(tool);
    if (paths.size === 0) return;
    this.#latest.set(tool, event);
    const completed = tool.status === "completed";
    if (completed && [...paths].every(([path, diffs]) => leavesText(diffs) && !existsSync(path))) {
      this.#recordUnplaced(tool);
      return;
    }
    // Read at once, before the next call can write.
    const reading = Promise.all(
      [...paths].map(async ([path, diffs]): Promise<Named> => {
        const real = await realOrGiven(path);
        return { path, real, diffs: completed ? diffs : [], now: await readState(real) };
      }),
    );
    void changes.inBackground(async () => {
      const edits: FileEdit[] = [];
      const files = turn ?? tracker.lateTurn();
      for (const named of await reading) edits.push(...(await this.#editOf(tool, named, files, turn === undefined)));
      if (this.#settled.has(tool)) return;
      if (edits.length > 0) {
        this.#settled.add(tool);
        this.#record(tool, edits);
      } else if (!tool.edits) await this.#propose(tool, event);
    });
  }

  async #editOf(
    tool: ToolEntry,
    { path, real, diffs, now }: Named,
    turn: TurnFiles,
    late: boolean,
  ): Promise<FileEdit[]> {
    if (now.kind === "absent" && leavesText(diffs)) return [this.#unplaced(path, diffs)];
    const deleted = tool.kind === "delete" && tool.status === "completed" && now.kind === "absent";
    const reported = reportedState(now, diffs) ?? (deleted ? DELETED : undefined);
    const { shown, step } =
      late && !reported ? { shown: diffs.length > 0 ? UNKNOWN : now } : await turn.callChanged(real, now, reported);
    const finished = finishedEdit(path, shown, now, diffs);
    if (!finished) return [];
    const { edit, sides } = finished;
    const isAhead = sides && sides.after !== now.bytes.toString();
    await turn.markShown(real, isAhead ? { kind: now.kind, bytes: Buffer.from(sides.after) } : now);
    await this.services.onChanged(real, step);
    return [await this.#store(edit, sides)];
  }

  #recordUnplaced(tool: ToolEntry): void {
    const edits = [...reportedDiffs(tool)].map(([path, diffs]) => this.#unplaced(path, diffs));
    this.#record(tool, edits);
  }

  #unplaced(path: string, diffs: readonly ToolDiff[]): FileEdit {
    return describeEdit(resolve(this.session.cwd, path), fragmentSides(diffs), false);
  }

  async #store(edit: FileEdit, sides: Sides | undefined): Promise<FileEdit> {
    if (!sides) return edit;
    const { copies } = this.services.changes;
    const [before, after] = await Promise.all([
      copies.add(Buffer.from(sides.before)),
      copies.add(Buffer.from(sides.after)),
    ]);
    return { ...edit, sides: { owner: this.session.id, before, after } };
  }

  #record(tool: ToolEntry, edits: FileEdit[]): void {
    // A later turn may have given the id to another call.
    if (edits.length > 0 && findTool(this.session.thread, tool.id) === tool)
      this.session.record({ type: "tool", id: tool.id, edits });
  }
}

/** If so, and there is no file, the diffs describe nothing on disk: it has gone again, or is on another machine. */
function leavesText(diffs: readonly ToolDiff[]): boolean {
  return diffs.some(({ newText }) => newText !== "");
}
