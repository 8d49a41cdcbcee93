import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { logged } from "../../base/log.ts";
import { describeEdit, type Sides } from "../../core/edits/edit.ts";
import type { FileEdit } from "../../core/edits/file-edit.ts";
import { fragmentSides } from "../../core/edits/place.ts";
import type { ToolDiff, ToolEntry } from "../../core/thread/entries.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { findTool } from "../../core/thread/thread.ts";
import { isFinished } from "../../core/thread/update.ts";
import { leavesSandbox } from "../../platform/confined.ts";
import { realPathNow } from "../../platform/file-identity.ts";
import { finishedEdit, provenChange, reportedState, trueDiffs } from "../edits/finished-edit.ts";
import { proposalsOf, reportedDiffs } from "../edits/proposal.ts";
import type { Documents } from "../files/documents.ts";
import type { Session } from "../sessions/session.ts";
import type { Changes, Job } from "./changes.ts";
import { type FileState, leadsToFolder, readState } from "./file-state.ts";
import type { Tracker } from "./tracker.ts";
import type { TurnFiles } from "./turn-files.ts";
import type { Watch } from "./watch.ts";

export interface CardServices {
  changes: Changes;
  tracker: Tracker;
  watch: Watch;
  documents: Documents;
  /** A finished call's diff shows that it has changed a file. */
  onChanged(path: string, before: FileState, after: FileState): void;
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
  /** Names the proposal that each call waits for. A later report makes an earlier one's proposal needless. */
  readonly #awaited = new WeakMap<ToolEntry, symbol>();
  readonly #announced = new WeakSet<ToolEntry>();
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

    // In a replay, the files have moved on since.
    if (!this.session.hearsNewWork || !(hasPaths || isFinished(tool.status))) return;
    const justFinished = isFinished(tool.status) && (hasPaths || (event.type === "tool" && event.status !== undefined));
    const onlyReads =
      (tool.kind === "read" || tool.kind === "search") && !tool.content.some(({ type }) => type === "diff");
    if (hasPaths && !isFinished(tool.status)) {
      this.#copyUncovered(tool);
      if (!onlyReads) void this.#recordBefore(tool).catch(logged("A call's files could not be read before it"));
    }
    if (justFinished && !onlyReads) this.#finish(tool);
    else if (hasDiffs) void this.#propose(tool).catch((error) => this.session.warn(error));
  }

  #paths(tool: ToolEntry): Map<string, ToolDiff[]> {
    const paths = new Map([...reportedDiffs(tool)].map(([path, diffs]) => [resolve(this.session.cwd, path), diffs]));
    for (const path of this.#locatedFiles(tool, (each) => !paths.has(each))) {
      if (paths.size < FILES_PER_CALL) paths.set(path, []);
    }
    // Or an undo would write there what a confined agent says was there before.
    return new Map([...paths].filter(([path]) => !leavesSandbox(this.session.cwd, path)));
  }

  /** A location can also be a folder, such as the one in which a command runs. */
  #locatedFiles({ locations }: ToolEntry, isWanted: (path: string) => boolean): string[] {
    const paths = locations.slice(0, FILES_PER_CALL).map(({ path }) => resolve(this.session.cwd, path));
    return paths.filter((path) => isWanted(path) && !leadsToFolder(path));
  }

  /** A file that the checkpoints leave out may be changed next, even if this call only reads it. */
  #copyUncovered(tool: ToolEntry): void {
    const { changes, tracker } = this.services;
    const turn = tracker.open?.files;
    if (!turn) return;
    for (const path of this.#locatedFiles(tool, (each) => !turn.covers(each) && !leavesSandbox(this.session.cwd, each)))
      turn.copyIfUncovered(changes.names.of(realPathNow(path)));
  }

  /** What a file was just before a call is not that call's doing, even if it then writes the whole file. */
  async #recordBefore(tool: ToolEntry): Promise<void> {
    // This waits for all that came in the same read. If the call's end is among that, its files have changed already.
    await Promise.resolve();
    const { changes, tracker } = this.services;
    const turn = tracker.open?.files;
    if (!turn || isFinished(tool.status)) return;
    const isFirst = !this.#announced.has(tool);
    const given = [...this.#paths(tool).keys()].filter((path) => isFirst || !turn.covers(path));
    const paths = given.map((path) => changes.names.of(realPathNow(path)));
    for (const path of paths) turn.copyIfUncovered(path);
    if (!isFirst) return;
    this.#announced.add(tool);
    const states = paths.map((path) => [path, readState(path)] as const).filter(([, { kind }]) => kind !== "absent");
    if (states.length === 0) return;
    void changes.inBackground(async (job) => {
      for (const [path, state] of states) if (tracker.open?.files === turn) await turn.recordFile(job, path, state);
    });
  }

  async #propose(tool: ToolEntry): Promise<void> {
    const own = Symbol();
    this.#awaited.set(tool, own);
    const proposals = await proposalsOf(tool, this.session.cwd, this.services.documents);
    const edits = proposals.map(({ edit, sides, placed }) => this.#store(edit, placed ? sides : undefined));
    if (this.#awaited.get(tool) === own) this.#record(tool, edits);
    await this.services.changes.copies.save().catch(logged("A proposed edit could not be stored"));
  }

  #finish(tool: ToolEntry): void {
    const { changes, tracker, watch } = this.services;
    watch.scanSoon();
    const paths = this.#paths(tool);
    if (paths.size === 0) return;
    this.#awaited.delete(tool);
    const completed = tool.status === "completed";
    if (completed && [...paths].every(([path, diffs]) => leavesText(diffs) && !existsSync(path))) {
      if (tool.edits) this.#recordUnplaced(tool);
      return;
    }
    // Read at once, before the next call can write.
    const files = [...paths].map(([path, diffs]): Named => {
      const real = changes.names.of(realPathNow(path));
      return { path, real, diffs: completed ? diffs : [], now: readState(real) };
    });
    void changes.inBackground(async (job) => {
      const edits: FileEdit[] = [];
      const turn = tracker.turnFiles(job);
      for (const named of files) {
        const isLate = await turn.cameTooLate(named.real, named.now);
        edits.push(...(await this.#editOf(job, tool, named, isLate ? tracker.lateFiles(job) : turn)));
      }
      if (this.#settled.has(tool)) return;
      if (edits.length > 0) {
        this.#settled.add(tool);
        this.#record(tool, edits);
      } else if (!tool.edits) await this.#propose(tool);
    });
  }

  async #editOf(job: Job, tool: ToolEntry, { path, real, diffs, now }: Named, turn: TurnFiles): Promise<FileEdit[]> {
    const late = turn.isOver;
    if (now.kind === "absent" && leavesText(diffs)) return [this.#unplaced(path, diffs)];
    const deleted = tool.kind === "delete" && tool.status === "completed" && now.kind === "absent";
    const reported = reportedState(now, diffs) ?? (deleted ? DELETED : undefined);
    const start = late
      ? (reported ?? (diffs.length > 0 ? await turn.lateStart(real) : now))
      : await turn.cardStart(real, now, reported);
    const made = trueDiffs(start, now, diffs);
    const finished = finishedEdit(path, start, now, made);
    const proven = deleted
      ? { before: start, after: now, isWhole: true }
      : provenChange(start, now, made, finished?.sides);
    const from = proven && (await turn.reported(job, real, proven.before, proven.after, proven.isWhole));
    if (proven && from) this.services.onChanged(real, from, proven.after);
    else if (!late) await turn.recordFile(job, real, readState(real), turn.covers(real) ? undefined : start);
    if (!finished) return [];
    const { edit, sides } = finished;
    const isAhead = sides && sides.after !== now.bytes.toString();
    turn.setCardStart(real, isAhead ? { kind: now.kind, bytes: Buffer.from(sides.after) } : now);
    return [this.#store(edit, sides)];
  }

  #recordUnplaced(tool: ToolEntry): void {
    const edits = [...reportedDiffs(tool)].map(([path, diffs]) => this.#unplaced(path, diffs));
    this.#record(tool, edits);
  }

  #unplaced(path: string, diffs: readonly ToolDiff[]): FileEdit {
    return describeEdit(resolve(this.session.cwd, path), fragmentSides(diffs), false);
  }

  #store(edit: FileEdit, sides: Sides | undefined): FileEdit {
    if (!sides) return edit;
    const { copies } = this.services.changes;
    const before = copies.add(Buffer.from(sides.before), this.services.changes.fileAt(edit.path)?.current.id);
    const after = copies.add(Buffer.from(sides.after), before);
    return { ...edit, sides: { owner: this.session.work.id, before, after } };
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
