import { cp, rename, rm } from "node:fs/promises";
import { logged } from "../../base/log.ts";
import { Emitter } from "../../core/emitter.ts";
import { type Summary, workIdOf } from "../../core/history/summary.ts";
import type { Masker } from "../../core/masker.ts";
import { JournalWriter } from "../../platform/journal.ts";
import { isUnowned, ownerIsDead } from "../../platform/journal-lock.ts";
import type { SecretStore } from "../agents/secrets.ts";
import type { LateCall } from "../review/late-calls.ts";
import { StoredUsage } from "../usage/stored-usage.ts";
import type { Work } from "../work/work.ts";
import { makePrivateFolder, orIfMissing } from "./private-files.ts";
import { checkVersion, journalSize, type Replay, replayTail, replayWhole } from "./replay.ts";
import { SavedState, type StoredValues } from "./saved-state.ts";
import { Seal } from "./seal.ts";
import { type SearchHit, searchJournals } from "./search.ts";
import { type SessionFiles, sessionFiles } from "./session-files.ts";
import { SessionIndex } from "./session-index.ts";
import { SessionWriter } from "./session-writer.ts";
import { type HeldWork, StoredWorks, unlessDiskRefuses } from "./stored-works.ts";
import { writeTrimmed } from "./trimmed-journal.ts";

/** After a reload, the window that is closing still holds its sessions for a moment. */
const LOCK_WAIT_MS = 5000;

/** A stored session that this window may now write. */
export interface OpenedSession extends StoredValues {
  summary: Summary;
  writer: SessionWriter;
  /** To be released once the session holds it by itself. */
  held: HeldWork;
  tail: Replay;
  /** What its agent's last words have told. */
  lastWords?: { calls: LateCall[]; mayHaveWritten: boolean };
  /** Resolves once its work's other sessions whose agents had outlived a window are open. */
  othersOpened?: Promise<unknown>;
  /** Reads the journal as it was when it was opened. */
  readWhole(signal: AbortSignal): Promise<Replay>;
}

interface StoreOptions {
  lockWaitMs?: number;
  /** Without it, a secret in a draft or a rule comes back masked. */
  secrets?: SecretStore;
}

/** The stored sessions of all windows and workspaces, in one folder. */
export class SessionStore {
  readonly index: SessionIndex;
  readonly works: StoredWorks;
  readonly usage: StoredUsage;
  readonly #root: string;
  readonly #masker: Masker;
  readonly #lockWaitMs: number;
  readonly #secrets: SecretStore | undefined;
  readonly #deleted = new Emitter<[id: string]>();
  readonly #workDeleted = new Emitter<[id: string]>();
  readonly onDidDelete = this.#deleted.on;
  /** The last session of a work has been deleted. */
  readonly onDidDeleteWork = this.#workDeleted.on;

  constructor(root: string, masker: Masker, { lockWaitMs = LOCK_WAIT_MS, secrets }: StoreOptions = {}) {
    this.#secrets = secrets;
    this.#root = root;
    this.#masker = masker;
    this.#lockWaitMs = lockWaitMs;
    this.index = new SessionIndex(root);
    this.works = new StoredWorks(root, masker, secrets);
    this.usage = new StoredUsage(root);
  }

  create(summary: Summary): SessionWriter {
    const writer = this.#writer(summary);
    writer.begin();
    return writer;
  }

  /** Gives undefined if there is no such session. Throws if it is of a newer format or open in another window. */
  async open(id: string): Promise<OpenedSession | undefined> {
    const listed = await this.index.read(id);
    if (!listed) return undefined;
    const files = this.#files(id);
    await checkVersion(files);
    const writer = this.#writer(listed);
    await writer.claim(this.#lockWaitMs).catch(unlessDiskRefuses);
    try {
      // Read after the lock, since its last owner may have written up to then.
      const [summary = listed, saved, size] = await Promise.all([
        this.index.read(id),
        this.#saved(id).read(),
        journalSize(files),
      ]);
      if (size === 0) writer.begin();
      const tail = await replayTail(files, size);
      const held = await this.works.open(workIdOf(summary), this.#lockWaitMs);
      const isMasked = saved.isMasked || held.isMasked;
      return {
        summary,
        ...saved,
        isMasked,
        writer,
        held,
        tail,
        readWhole: (signal) => readAndCache(files, size, signal),
      };
    } catch (error) {
      await writer.close();
      throw error;
    }
  }

  /** Reads a session without taking it from the window that may have it open. */
  async read(id: string, signal?: AbortSignal): Promise<Replay> {
    const files = this.#files(id);
    return replayWhole(files, await journalSize(files), signal);
  }

  /** The window that had the session open was killed. */
  wasAbandoned(id: string): Promise<boolean> {
    return ownerIsDead(this.#files(id).journal);
  }

  /** No window has the session open. */
  isClosed(id: string): Promise<boolean> {
    return isUnowned(this.#files(id).journal);
  }

  async readSaved(id: string): Promise<Record<string, unknown>> {
    return (await this.#saved(id).read()).saved;
  }

  /** Stores the conversation of `id` again under a new summary, with these values and this work. The source stays. */
  async copy(id: string, summary: Summary, saved: object, work: Work): Promise<void> {
    const from = this.#files(id);
    const to = this.#files(summary.id);
    await checkVersion(from);
    try {
      // The copy exists from when its journal does, and must have its restrictions by then.
      const held = this.works.hold(work);
      await held.write().finally(held.release);
      await makePrivateFolder(to.folder);
      for (const [key, value] of Object.entries(saved)) await this.#saved(summary.id).write(key, value);
      await cp(from.large, to.large, { recursive: true }).catch(orIfMissing(undefined));
      await copyJournal(from.journal, to.journal, summary);
      await this.index.update(summary, summary);
    } catch (error) {
      await rm(to.folder, { recursive: true, force: true });
      await rm(to.indexEntry, { force: true });
      throw error;
    }
  }

  /** Throws if the session is open in another window. */
  async delete(summary: Summary): Promise<void> {
    const files = this.#files(summary.id);
    const writer = this.#writer(summary);
    await writer.claim(0).catch(unlessDiskRefuses);
    await writer.close();
    await rm(files.folder, { recursive: true, force: true, maxRetries: 3 });
    await rm(files.indexEntry, { force: true });
    await this.index.forget(summary.id);
    this.usage.forget(summary.id);
    await this.#saved(summary.id).seal.discard();
    this.#deleted.emit(summary.id);
    await this.#deleteIfUnused(workIdOf(summary));
  }

  search(summaries: readonly Summary[], query: string, signal: AbortSignal): AsyncGenerator<SearchHit> {
    return searchJournals(this.#root, summaries, query, signal);
  }

  async #deleteIfUnused(workId: string): Promise<void> {
    const { sessions = [] } = await this.works.read(workId);
    for (const id of sessions) if (await this.index.read(id)) return;
    await this.works.delete(workId);
    this.#workDeleted.emit(workId);
  }

  #files(id: string): SessionFiles {
    return sessionFiles(this.#root, id);
  }

  #writer(summary: Summary): SessionWriter {
    return new SessionWriter(this.#files(summary.id), summary, this.index, this.#masker, this.#saved(summary.id));
  }

  #saved(id: string): SavedState {
    return new SavedState(this.#files(id).saved, this.#masker, new Seal(this.#secrets, id));
  }
}

async function readAndCache(files: SessionFiles, size: number, signal: AbortSignal): Promise<Replay> {
  const replay = await replayWhole(files, size, signal);
  if (replay.hasWholeFiles) void writeTrimmed(files, size, signal).catch(logged("A journal could not be cached"));
  return replay;
}

/** The copy appears whole, and with a last line that says whose it is. */
async function copyJournal(from: string, to: string, summary: Summary): Promise<void> {
  const unfinished = `${to}.part`;
  await cp(from, unfinished);
  const journal = new JournalWriter(unfinished);
  journal.append([JSON.stringify({ type: "session", ...summary })]);
  await journal.flush().finally(() => journal.close());
  await rename(unfinished, to);
}
