import { logged } from "../../base/log.ts";
import type { Rule } from "../../core/permissions/rule.ts";
import { isInside } from "../../platform/real-path.ts";
import type { Session } from "../sessions/session.ts";
import { isCurrent } from "../worktrees/record.ts";
import type { Worktree } from "../worktrees/worktree.ts";
import { committedNames } from "./git.ts";
import { deniedInRepository, deniedPatterns, notHidden } from "./hidden.ts";
import { describeCommitted, describeUncovered, HISTORY_UNSEARCHED } from "./wording.ts";

const SEARCH_MS = 60_000;

/** The keys and denied files that a session's sandbox does not hide. The chat names each. */
export class Exposure {
  readonly #closed = new AbortController();
  #searchedFor = "";

  constructor(
    private readonly session: Session,
    private readonly worktree: Worktree,
    private readonly rules: () => Rule[],
    private readonly warn: (title: string) => void,
  ) {}

  /** Whether a new sandbox would hide more than the one that runs. */
  async isOutdated(): Promise<boolean> {
    this.searchHistory();
    // If the search fails, so does the start, and it says why.
    const paths = await this.#uncovered().catch(() => undefined);
    return paths?.length !== 0;
  }

  /** What is new in the worktree is the agent's own. */
  async afterTurn(): Promise<void> {
    const paths = (await this.#uncovered().catch(logged("What the sandbox hides could not be checked"))) ?? [];
    const outside = paths.filter((path) => !isInside(path, this.worktree.files.tree));
    if (outside.length > 0) this.warn(describeUncovered(outside));
  }

  /** A long history takes a while, so nothing waits for this. */
  searchHistory(): void {
    const patterns = deniedPatterns(this.rules()).join("\0");
    if (patterns === this.#searchedFor) return;
    this.#searchedFor = patterns;
    this.#nameCommitted().catch((error) => {
      if (this.#closed.signal.aborted) return;
      logged("Git's history could not be searched for denied files")(error);
      this.warn(HISTORY_UNSEARCHED);
    });
  }

  dispose(): void {
    this.#closed.abort();
  }

  async #nameCommitted(): Promise<void> {
    const { files, record } = this.worktree;
    const isDenied = deniedInRepository(this.rules(), record);
    if (!isDenied || !isCurrent(record)) return;
    const signal = AbortSignal.any([this.#closed.signal, AbortSignal.timeout(SEARCH_MS)]);
    const names = await committedNames(files, record, isDenied, signal);
    if (names.length > 0) this.warn(describeCommitted(names));
  }

  async #uncovered(): Promise<string[]> {
    const { files, record } = this.worktree;
    const covers = this.session.carried.get("covers");
    return covers ? notHidden(covers, this.rules(), files.tree, record) : [];
  }
}
