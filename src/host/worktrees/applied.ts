import { join } from "node:path";
import * as z from "zod/mini";
import { type Version, version } from "../../core/review/record.ts";
import { readJsonFile, writePrivateFile } from "../history/private-files.ts";
import { Copies } from "../review/copies.ts";
import { type FileState, sameState } from "../review/file-state.ts";
import { lineEndOf, reachedBy, type Step, sharedPart, withLineEnd } from "./arrival.ts";

const STEPS_PER_FILE = 20;

const step = z.object({ base: version, reached: version, before: version, after: version });
const stored = z.object({
  version: z.literal(1),
  files: z.array(z.tuple([z.string(), z.array(step)])),
  movedTo: z.optional(z.array(z.tuple([z.string(), z.string()]))),
});

/** What each Apply did to each of the person's files. It is opened and saved under the worktree's lock. */
export class Applied {
  #isChanged = false;

  private constructor(
    private readonly file: string,
    private readonly copies: Copies,
    private readonly steps: Map<string, Step<Version>[]>,
    /** The name that the person was last seen to have given to an applied file. */
    readonly movedTo: Map<string, string>,
  ) {}

  static async open(folder: string): Promise<Applied> {
    const file = join(folder, "steps.json");
    // If they are damaged, only what the person's files have to the letter counts as applied.
    const { files, movedTo } = stored.safeParse(await readJsonFile(file)).data ?? {};
    return new Applied(file, await new Copies(folder).open(), new Map(files), new Map(movedTo));
  }

  get names(): string[] {
    return [...this.steps.keys()];
  }

  /** The person's file, as its last step left it. */
  lastSeen(name: string): FileState | undefined {
    const last = this.steps.get(name)?.at(-1);
    return last && this.copies.load(last.after);
  }

  follow(name: string, to: string): void {
    if (!this.steps.has(name)) return;
    this.movedTo.set(name, to);
    this.#isChanged = true;
  }

  /**
   * How far a file has reached the person's, which is `now`. What has been taken back is noted, so that it stays so when
   * they go on to edit those lines. Undefined if it was never applied.
   */
  reached(name: string, now: FileState): FileState | undefined {
    // Git may have given their file other line ends since.
    const end = lineEndOf(now);
    const steps = this.steps.get(name)?.map((each) => {
      const states = mapped(each, (version) => this.copies.load(version));
      return (lineEndOf(states.after) ?? end) === end ? states : mapped(states, (state) => withLineEnd(state, end));
    });
    const last = steps?.at(-1);
    if (!steps || !last) return undefined;
    const reached = reachedBy(steps, now);
    if (!sameState(reached, last.reached))
      this.add(name, { base: last.reached, reached, before: last.after, after: now });
    return reached;
  }

  /** Another worktree's Apply is about to change a file. What it overwrites is taken back, and not merely reworded. */
  overwrite(name: string, before: FileState, after: FileState): void {
    const [reached, first] = [this.reached(name, before), this.steps.get(name)?.[0]];
    if (!reached || !first) return;
    const base = this.copies.load(first.base);
    const left = sharedPart(base, reached, after);
    if (!sameState(left, sharedPart(base, reached, before)))
      this.add(name, { base: reached, reached: left, before, after });
  }

  add(name: string, added: Step): void {
    const similar = this.copies.keep(added.base);
    const steps = [...(this.steps.get(name) ?? []), mapped(added, (state) => this.copies.keep(state, similar))];
    this.steps.set(name, steps.slice(-STEPS_PER_FILE));
    this.#isChanged = true;
  }

  async save(): Promise<void> {
    if (!this.#isChanged) return;
    await this.copies.save(true);
    await writePrivateFile(
      this.file,
      JSON.stringify({ version: 1, files: [...this.steps], movedTo: [...this.movedTo] }),
    );
  }
}

function mapped<From, To>({ base, reached, before, after }: Step<From>, to: (state: From) => To): Step<To> {
  return { base: to(base), reached: to(reached), before: to(before), after: to(after) };
}
