import type { PermissionChange } from "./permissions.ts";
import type { Author, EventOf, LineRange, RecordEvent, RecordedCheckpoint, Scope, Version, Write } from "./record.ts";

/** An event as it concerns one file. */
export type FileStep =
  | { type: "change"; before: Version; after: Version; author: Author }
  | { type: "keep"; hunk?: string | undefined; upTo?: Version | undefined; lines?: LineRange | undefined }
  | { type: "commit"; version: Version }
  | ({ type: "undo" | "redo"; id: number; scope?: Scope | undefined } & Write);

export interface FileHistory {
  /** The path changes when the file is moved. */
  path: string;
  /** Where it was before it was first moved. */
  firstPath?: string;
  steps: FileStep[];
  /** What the file is, as far as the record knows. */
  current: Version;
  /** No turn has changed a `foreign` file. All of a `kept` one was accepted. An `open` one may have changes to review. */
  state: "foreign" | "kept" | "open";
}

export interface TurnRecord {
  id: string;
  title: string;
  at: number;
  branches: string[];
  by?: EventOf<"turn">["by"];
  broughtTo?: string | undefined;
  files: Set<FileHistory>;
  permissions: Map<FileHistory, PermissionChange>;
  /** The files in which it wiped uncommitted work. */
  wiped: FileHistory[];
  /** What else may have changed files during the turn, as sentences. */
  cautions: string[];
  missed?: string | undefined;
  /** Set once the turn goes on after its end, as work with no prompt does. It has how many steps each file had by then. */
  resumedFrom?: ReadonlyMap<FileHistory, number>;
}

export interface UndoRecord extends Pick<EventOf<"undo">, "id" | "label" | "at" | "since" | "turns"> {
  writes: Map<FileHistory, Write>;
  /** The files that it, or a redo of it, did not get to write. */
  unwritten: ReadonlySet<string>;
}

/** The record, sorted by turn, file and undo. It is a fold of the events, and nothing else changes it. */
export class Ledger {
  readonly turns: TurnRecord[] = [];
  readonly files = new Map<string, FileHistory>();
  /** The undos that have not been redone, with the latest last. */
  readonly undos: UndoRecord[] = [];
  readonly heads = new Map<string, string>();
  /** The checkpoints of the running turn's start, or else the latest. */
  checkpoints: RecordedCheckpoint[] = [];
  /** The last turn, until its end is on record. */
  open: TurnRecord | undefined;
  /** The files that have had a step since the last turn began. */
  readonly recordedInTurn = new Set<FileHistory>();
  /** An undo or a redo that has begun, and of which the outcome is not on record. */
  writing: EventOf<"undo" | "redo"> | undefined;
  told = { agentSession: undefined as string | undefined, files: new Map<string, string>() };
  lastUndoId = 0;
  /** The folder into which the session's work has been brought, if it works in a copy of that. */
  broughtTo: string | undefined;

  /** Returns the files of which something is now different. */
  apply(event: RecordEvent): FileHistory[] {
    switch (event.type) {
      case "turn": {
        const { id, title, at, branches, by, broughtTo } = event;
        // An Apply that was cut short goes on under its id, and so does an agent's work after its turn.
        const earlier = this.turns.at(-1)?.id === id ? this.turns.pop() : undefined;
        const { files = new Set<FileHistory>(), permissions = new Map() } = earlier ?? {};
        this.open = { id, title, at, branches, by, broughtTo, files, permissions, wiped: [], cautions: [] };
        if (earlier && !broughtTo) this.open = resumed(earlier, branches);
        this.turns.push(this.open);
        this.broughtTo = broughtTo ?? this.broughtTo;
        this.recordedInTurn.clear();
        this.checkpoints = event.checkpoints;
        return [];
      }
      case "end":
        if (this.open) end(this.open, event);
        this.open = undefined;
        this.checkpoints = event.checkpoints;
        return [];
      case "change":
        return [this.#change(event)];
      case "move":
        return this.#move(event);
      case "keep":
        return event.paths.flatMap((path) => this.#keep(path, event));
      case "wiped": {
        const turn = this.turns.findLast(({ id }) => id === event.turn);
        if (turn) turn.wiped = event.paths.flatMap((path) => this.files.get(path) ?? []);
        return [];
      }
      case "head":
        this.heads.set(event.repository, event.commit);
        return Object.entries(event.files).flatMap(([path, version]) => {
          const file = this.files.get(path);
          file?.steps.push({ type: "commit", version });
          return file ?? [];
        });
      case "undo":
      case "redo":
        this.writing = event;
        this.lastUndoId = Math.max(this.lastUndoId, event.id);
        return [];
      case "wrote":
        return this.#wrote(new Set(event.unwritten));
      case "told": {
        const earlier = this.toldTo(event.agentSession);
        this.told = { agentSession: event.agentSession, files: new Map([...earlier, ...Object.entries(event.files)]) };
        return [];
      }
    }
  }

  /** An agent that starts afresh knows nothing of what the one before it was told. */
  toldTo(agentSession: string | undefined): ReadonlyMap<string, string> {
    return (this.told.agentSession ?? agentSession) === agentSession ? this.told.files : new Map();
  }

  /** Whether a turn was taken back as a whole, and not hunk by hunk or file by file. */
  isUndone({ id }: TurnRecord): boolean {
    return this.undos.some(({ turns, unwritten }) => unwritten.size === 0 && turns.includes(id));
  }

  /** The latest turn that wiped uncommitted work which is not back yet, with the files that had that work. */
  get wiped(): { turn: TurnRecord; files: FileHistory[] } | undefined {
    for (const turn of this.turns.filter(({ wiped }) => wiped.length > 0).reverse()) {
      const undos = this.undos.filter(({ at, since }) => since <= turn.at && at >= turn.at);
      const files = turn.wiped.filter(
        (file) => !undos.some(({ writes }) => writes.has(file) && !writes.get(file)?.lines),
      );
      if (files.length > 0 && !this.isUndone(turn)) return { turn, files };
    }
    return undefined;
  }

  /** What Redo would take back. */
  get lastUndo(): UndoRecord | undefined {
    return this.undos.findLast(({ writes }) => writes.size > 0);
  }

  #fileAt(path: string, current: Version): FileHistory {
    const file = this.files.get(path) ?? { path, steps: [], current, state: "foreign" };
    this.files.set(path, file);
    this.recordedInTurn.add(file);
    file.current = current;
    return file;
  }

  #change({ path, before, after, author, permissions }: EventOf<"change">): FileHistory {
    const file = this.#fileAt(path, after);
    file.steps.push({ type: "change", before, after, author });
    if (author.turn === undefined) return file;
    file.state = "open";
    const turn = this.turns.findLast(({ id }) => id === author.turn);
    turn?.files.add(file);
    if (permissions) turn?.permissions.set(file, { before: permissions, after: null });
    return file;
  }

  #move({ from, to }: EventOf<"move">): FileHistory[] {
    const file = this.files.get(from);
    if (!file) return [];
    this.recordedInTurn.delete(this.files.get(to) ?? file);
    this.recordedInTurn.add(file);
    this.files.delete(from);
    this.files.set(to, file);
    file.firstPath ??= from;
    file.path = to;
    return [file];
  }

  #keep(path: string, { hunk, upTo, lines }: EventOf<"keep">): FileHistory[] {
    const file = this.files.get(path);
    if (file?.state !== "open") return [];
    file.steps.push({ type: "keep", hunk, upTo, lines });
    if (hunk === undefined && !upTo) file.state = "kept";
    return [file];
  }

  #wrote(unwritten: ReadonlySet<string>): FileHistory[] {
    const event = this.writing;
    this.writing = undefined;
    const written = event?.writes.filter(({ path }) => !unwritten.has(path)) ?? [];
    if (!event || (unwritten.size > 0 && written.length === 0)) return [];
    const { type, id } = event;
    let undo = this.undos.find((each) => each.id === id);
    if (!undo && event.type === "undo") {
      const { label, at, since, turns } = event;
      undo = { id, label, at, since, turns, writes: new Map(), unwritten };
      this.undos.push(undo);
    }
    if (!undo) return [];
    undo.unwritten = unwritten;
    if (type === "redo" && unwritten.size === 0) this.undos.splice(this.undos.indexOf(undo), 1);
    return written.map((write) => {
      const file = this.#fileAt(write.path, write.after);
      file.steps.push({ ...write, type, id, scope: event.type === "undo" ? event.scope : undefined });
      file.state = "open";
      if (type === "undo") undo.writes.set(file, write);
      else undo.writes.delete(file);
      return file;
    });
  }
}

function resumed(turn: TurnRecord, branches: string[]): TurnRecord {
  return { ...turn, branches, resumedFrom: new Map([...turn.files].map((file) => [file, file.steps.length])) };
}

function end(turn: TurnRecord, { cautions, missed, modes = {} }: EventOf<"end">): void {
  turn.cautions = [...new Set([...turn.cautions, ...cautions])];
  turn.missed ??= missed;
  for (const [{ path }, change] of turn.permissions)
    change.after = path in modes ? (modes[path] ?? null) : (change.before.file ?? null);
}
