import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { withoutBom } from "../../base/bom.ts";
import { logged } from "../../base/log.ts";
import { Git } from "../../platform/git.ts";
import { filesIn } from "../../platform/git-objects.ts";
import { fileStamp, headIn, headStamp, type Repository, unfinishedIn } from "../../platform/git-repository.ts";
import { type Entry, entryOf, type StagedName, stagedSince } from "../../platform/git-staged.ts";
import { replaceFile } from "../../platform/write-file.ts";

const byName = <Value extends z.core.$ZodType>(value: Value) =>
  z.pipe(
    z.array(z.tuple([z.string(), value])),
    z.transform((pairs) => new Map(pairs as [string, z.infer<Value>][])),
  );
const entry = z.string().check(z.regex(/^[\w ,]*$/));

/** What turns have done to one name in the index, with nobody else's change in between. */
const trail = z.object({
  /** Each turn with the entry that it found, the earliest first. */
  steps: z.array(z.object({ turn: z.string(), before: entry })),
  left: entry,
  /** The person may have meant the rest of the entry to be staged, so an undo takes out only its own lines. */
  isShared: z.optional(z.boolean()),
  /** A trail holds only while the commit that is checked out has this, and the same merge or rebase is `unfinished`. */
  committed: entry,
  unfinished: z.optional(z.string()),
});

const knownIndex = z.object({
  /** These three are the repository as it was last seen. */
  commit: z.string(),
  unfinished: z.optional(z.string()),
  staged: byName(z.object({ committed: entry, entry })),
  trails: byName(trail),
  /** For a redo: each trail as an undo found it, and the entry that the undo made. */
  undone: z.array(z.object({ undo: z.number(), name: z.string(), trail, made: entry })),
});

/** The format of `staging.json`. Repositories go by their top folders. */
const stored = z.object({ format: z.literal(1), repositories: byName(knownIndex) });

export type Trail = z.infer<typeof trail>;
export type KnownIndex = z.infer<typeof knownIndex>;
export type IndexState = Pick<KnownIndex, "commit" | "unfinished" | "staged">;

/** What a work's turns have staged, found by comparing each index at a turn's start and end. Only a job may use it. */
export class Staging {
  /** The files that the person has saved while the latest turn ran, and so may have staged. */
  readonly savedInTurn = new Set<string>();
  readonly #path: string;
  readonly #stamps = new Map<string, string>();
  #known: Promise<Map<string, KnownIndex>> | undefined;
  #saved = "";
  /** A newer release's file is left alone. */
  #isNewer = false;

  constructor(folder: string) {
    this.#path = join(folder, "staging.json");
  }

  known(): Promise<Map<string, KnownIndex>> {
    this.#known ??= this.#read()
      .catch(logged("What turns have staged could not be read"))
      .then((known) => known ?? new Map());
    return this.#known;
  }

  /**
   * Counts what has been staged since the last call to `turn`, or else to the person. If nothing was, git is not run.
   * With `isShared`, the person may have had a hand in all of it.
   */
  async note(repositories: readonly Repository[], turn?: string, isShared = false): Promise<void> {
    const known = await this.known();
    let hasChanged = false;
    for (const repository of repositories) {
      const { top, gitDir } = repository;
      const stamp = [fileStamp(join(gitDir, "index")), headStamp(repository), unfinishedIn(repository)].join();
      if (this.#stamps.get(top) === stamp) continue;
      this.#stamps.set(top, stamp);
      const shares = (name: string): boolean => isShared || this.savedInTurn.has(join(top, name));
      const now = await followed(repository, known.get(top), turn, shares).catch(
        logged(`The index of ${top} was not read`),
      );
      if (now) known.set(top, now);
      else known.delete(top);
      hasChanged = true;
    }
    if (hasChanged) await this.save();
  }

  async save(): Promise<void> {
    const file = { format: 1, repositories: await this.known() };
    const text = JSON.stringify(file, (_, value) => (value instanceof Map ? [...value] : value));
    if (this.#isNewer || text === this.#saved) return;
    this.#saved = text;
    await mkdir(dirname(this.#path), { recursive: true, mode: 0o700 })
      .then(() => replaceFile(this.#path, text, { mode: 0o600, fsync: false }))
      .catch(logged("What turns have staged could not be stored"));
  }

  async #read(): Promise<Map<string, KnownIndex>> {
    if (!existsSync(this.#path)) return new Map();
    this.#saved = await readFile(this.#path, "utf8");
    const json = JSON.parse(withoutBom(this.#saved));
    this.#isNewer = json.format > 1;
    return stored.parse(json).repositories;
  }
}

export async function stateOf(repository: Repository, git = Git.users(repository)): Promise<IndexState> {
  const commit = await headIn(git);
  return { commit, unfinished: unfinishedIn(repository), staged: await stagedSince(git, commit) };
}

/** Tells what the index and the commit have under each of these names, staged or not. */
export async function entriesIn(
  git: Git,
  { commit, staged }: IndexState,
  names: readonly string[],
): Promise<(name: string) => StagedName> {
  const files = await filesIn(git, commit, commit ? names.filter((name) => !staged.has(name)) : []);
  return (name) => staged.get(name) ?? { committed: entryOf(files.get(name)), entry: entryOf(files.get(name)) };
}

/** Whether a trail is of this commit and this merge, and has left this entry. */
export function leadsTo(trail: Trail, { unfinished }: IndexState, { committed, entry }: StagedName): boolean {
  return trail.left === entry && trail.committed === committed && trail.unfinished === unfinished;
}

async function followed(
  repository: Repository,
  earlier: KnownIndex | undefined,
  turn: string | undefined,
  isShared: (name: string) => boolean,
): Promise<KnownIndex> {
  const git = Git.users(repository);
  const now = await stateOf(repository, git);
  const trails = new Map<string, Trail>();
  if (!earlier) return { ...now, trails, undone: [] };
  const { unfinished } = now;
  // Without the files that a merge or a rebase has staged, finishing it would silently drop the other side's changes.
  const hasBegun = unfinished && (unfinished !== earlier.unfinished || now.commit !== earlier.commit);
  const touched = turn && !hasBegun ? [...earlier.staged.keys(), ...now.staged.keys()] : [];
  const names = [...new Set([...earlier.trails.keys(), ...touched])];
  const at = await entriesIn(git, now, names);
  for (const name of names) {
    const { committed, entry } = at(name);
    const was = earlier.staged.get(name) ?? { committed, entry: committed };
    // What was there before the turn's own commit would now be a staged change that takes the commit back.
    const isOutdated = was.committed !== committed || unfinished !== earlier.unfinished;
    const before: Entry = isOutdated && was.entry !== entry ? committed : was.entry;
    const old = earlier.trails.get(name);
    const found = turn && !hasBegun ? before : entry;
    const held = old && leadsTo(old, now, { committed, entry: found }) ? old : undefined;
    const steps = [...(held?.steps ?? [])];
    if (turn && found !== entry && steps.at(-1)?.turn !== turn) steps.push({ turn, before });
    const shared = held?.isShared || (found !== entry && isShared(name));
    if (steps.length > 0) trails.set(name, { steps, left: entry, isShared: shared, committed, unfinished });
  }
  return { ...now, trails, undone: earlier.undone };
}
