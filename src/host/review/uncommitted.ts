import { dirname } from "node:path";
import { findRenames } from "../../core/commit/renames.ts";
import type { FileHistory } from "../../core/review/ledger.ts";
import type { Content } from "../../core/review/lines.ts";
import {
  correctionsIn,
  type InCommit,
  type MarkTest,
  marksInCommit,
  type Parted,
  partWork,
} from "../../core/review/uncommitted.ts";
import { type Repository, repositoryOf } from "../../platform/git-repository.ts";
import type { Changes } from "./changes.ts";
import { type FileState, sameState } from "./file-state.ts";
import type { Tracker } from "./tracker.ts";
import { contentOf } from "./weaves.ts";

/** A file that the work has touched. It goes from `without` to `with` by the uncommitted work and its corrections. */
export interface WorkFile extends Pick<Parted, "isDoubtful" | "isUnclear"> {
  path: string;
  /** Where the file was before it was renamed. If the work did that, `without` is the file that was there. */
  renamed?: { from: string; by: "work" | "person" } | undefined;
  without: FileState;
  with: FileState;
  /** The file with as much of the work as another version has, such as the one that is staged. */
  asIn(other: FileState): Promise<FileState>;
}

/** For each file that the work has renamed, the one that it was. */
type Sources = Map<FileHistory, FileHistory>;

const NONE: MarkTest = () => false;

/** What a work has changed and not committed, whether or not the person has kept it. */
export class Uncommitted {
  readonly #known = new WeakMap<FileHistory, { steps: number; isChanged: boolean }>();

  constructor(
    private readonly changes: Changes,
    private readonly tracker: Tracker,
  ) {}

  /** The files that had such changes when they were last seen. Each is worked out only when it is asked for. */
  async *paths(): AsyncGenerator<string> {
    let sources: Sources | undefined;
    for (const file of this.#touched()) {
      const steps = file.steps.length;
      if (this.#known.get(file)?.steps !== steps) {
        // Until a new file has been committed, it is a change whether or not it is a rename.
        if (isNew(file) && wasCommitted(file)) sources ??= await this.#sources();
        const described = await this.#describe(file, sources?.get(file), true);
        this.#known.set(file, { steps, isChanged: isChanged(described) });
      }
      if (this.#known.get(file)?.isChanged) yield file.path;
    }
  }

  /** What `stage` puts in the index counts to the latest turn, so that an undo takes its change out again. */
  async staging<T>(repository: Repository, stage: () => Promise<T>): Promise<T> {
    const { changes } = this;
    const { staging, ledger } = changes;
    await changes.run(() => staging.note([repository], ledger.open?.id));
    return stage().finally(() => changes.run(() => staging.note([repository], ledger.turns.at(-1)?.id, true)));
  }

  async hasAny(): Promise<boolean> {
    return !(await this.paths().next()).done;
  }

  /** As they are on disk now, with those in which nothing is left to commit. */
  files({ withDoubtful = true } = {}): Promise<WorkFile[]> {
    const { changes, tracker } = this;
    return changes.run(async (job) => {
      await tracker.recordDisk(job, this.#touched());
      const sources = await this.#sources();
      const found: WorkFile[] = [];
      await changes.each("Checking", this.#touched(), async (file) =>
        found.push(await this.#describe(file, sources.get(file), withDoubtful)),
      );
      return found;
    });
  }

  #touched(): FileHistory[] {
    return [...this.changes.ledger.files.values()].filter(({ state }) => state !== "foreign");
  }

  /** The record has the work's rename as a deleted and a new file. After an Apply it has those in two repositories. */
  async #sources(): Promise<Sources> {
    const known = new Map<string, Repository | undefined>();
    const byRepository = new Map<string | undefined, FileHistory[]>();
    for (const file of this.#touched()) {
      const top = repositoryOf(dirname(file.path), known)?.top;
      byRepository.get(top)?.push(file) ?? byRepository.set(top, [file]);
    }
    const sources: Sources = new Map();
    for (const files of byRepository.values())
      for (const [file, source] of await this.#renamesAmong(files)) sources.set(file, source);
    return sources;
  }

  async #renamesAmong(files: readonly FileHistory[]): Promise<Sources> {
    const gone = files.filter((file) => file.current.kind === "absent" && (!isNew(file) || wasCommitted(file)));
    const [deleted, created] = [new Map<FileHistory, string[]>(), new Map<FileHistory, string[]>()];
    for (const file of gone) deleted.set(file, (await this.#beforeDeletion(file)).lines);
    for (const file of gone.length > 0 ? files.filter(isNew) : [])
      created.set(file, (await this.changes.weaves.of(file)).content().lines);
    return findRenames(deleted, created);
  }

  /** Without the work that was uncommitted then. */
  async #beforeDeletion(file: FileHistory): Promise<Content> {
    const deletion = file.steps.findLastIndex((step) => "after" in step && step.after.kind === "absent");
    const inCommit = await this.#inCommit(file, deletion);
    return partWork(await this.changes.weaves.of(file), inCommit, true).without;
  }

  /** By the latest commit before that step. */
  async #inCommit(file: FileHistory, before = file.steps.length): Promise<InCommit> {
    const { weaves } = this.changes;
    const at = file.steps.findLastIndex(({ type }, each) => type === "commit" && each < before);
    const step = file.steps[at];
    if (step?.type !== "commit") return NONE;
    return marksInCommit(await weaves.after(file, at + 1), weaves.read(step.version));
  }

  /** The corrections to the work as it was when the latest commit was made. */
  async #correctedBeforeCommit(file: FileHistory, isCarried: MarkTest): Promise<MarkTest> {
    const at = file.steps.findLastIndex(({ type }) => type === "commit");
    if (at < 0) return NONE;
    return correctionsIn(
      await this.changes.weaves.after(file, at + 1),
      either(await this.#inCommit(file, at), isCarried),
    );
  }

  async #describe(file: FileHistory, source: FileHistory | undefined, withDoubtful: boolean): Promise<WorkFile> {
    const { weaves } = this.changes;
    const { path, firstPath } = file;
    const inCommit = await this.#inCommit(file);
    const part = async (isCarried = NONE): Promise<Parted> => {
      const corrected = await this.#correctedBeforeCommit(file, isCarried);
      return partWork(await weaves.of(file), either(inCommit, isCarried), withDoubtful, corrected);
    };
    const describe = (parted: Parted, isCarried = NONE): WorkFile => ({
      path,
      renamed: firstPath === undefined ? undefined : { from: firstPath, by: "person" },
      without: weaves.stateOf(parted.without),
      with: weaves.stateOf(parted.with),
      isDoubtful: parted.isDoubtful,
      isUnclear: parted.isUnclear,
      asIn: async (other) => weaves.stateOf((await part(isCarried)).asIn(contentOf(other))),
    });
    const plain = await part();
    if (!source || plain.with.kind === "absent") return describe(plain);

    // The lines that came along with a rename are not the work's, and an edit among them corrects nothing.
    const original = await this.#beforeDeletion(source);
    const carried = (await weaves.of(file)).linesIn(original);
    const isCarried: MarkTest = (line, mark) => mark.edit.whole && carried.has(line);
    const parted = await part(isCarried);
    if (plain.without.kind !== "absent") return describe(parted, isCarried);
    const { without: inLastCommit, with: left } = await this.#describe(source, undefined, withDoubtful);
    if (inLastCommit.kind === "absent" || left.kind !== "absent") return describe(plain);
    const moved = describe({ ...parted, without: original, with: parted.alone, isDoubtful: plain.isDoubtful });
    return { ...moved, renamed: { from: source.path, by: "work" } };
  }
}

export function isChanged(file: WorkFile): boolean {
  return file.renamed?.by === "work" || !sameState(file.without, file.with);
}

function either(a: MarkTest, b: MarkTest): MarkTest {
  return (line, mark) => a(line, mark) || b(line, mark);
}

function isNew({ steps }: FileHistory): boolean {
  return steps.find((step) => "before" in step)?.before.kind === "absent";
}

function wasCommitted({ steps }: FileHistory): boolean {
  return steps.some(({ type }) => type === "commit");
}
