import { Emitter } from "../../core/emitter.ts";
import type { FileState } from "../review/file-state.ts";

/** A write of which the author is known. */
export interface Written {
  path: string;
  /** What the author built on. It is missing for unsaved text that is older than this window. */
  before: FileState | undefined;
  after: FileState;
  /** The person, or the id of the session whose agent or undo it was. */
  by: "person" | { session: string };
}

/** The person is about to create, delete or move these files or folders. */
export interface Operation {
  paths: readonly string[];
  /** Resolves when it is over, with what was moved where. */
  done: Promise<readonly { from: string; to: string }[]>;
  /** The operation waits for this. */
  waitUntil(ready: Promise<unknown>): void;
}

/** What one window learns about files, for all its sessions. Paths are real paths. */
export class FileEvents {
  readonly #changed = new Emitter<[paths?: readonly string[] | undefined]>();
  readonly #written = new Emitter<[Written]>();
  readonly #operating = new Emitter<[Operation]>();
  /** These files or folders have changed on disk, or any may have. */
  readonly onDidChange = this.#changed.on;
  readonly onDidWrite = this.#written.on;
  readonly onWillOperate = this.#operating.on;

  changed(paths?: readonly string[]): void {
    this.#changed.emit(paths);
  }

  wrote(written: Written): void {
    this.#written.emit(written);
  }

  /** Resolves when the operation may begin. */
  async willOperate(paths: readonly string[], done: Operation["done"]): Promise<void> {
    const waiting: Promise<unknown>[] = [];
    this.#operating.emit({ paths, done, waitUntil: (ready) => waiting.push(ready) });
    await Promise.all(waiting);
  }

  /** For files that we write for the person, such as an export. */
  async byPerson(paths: readonly string[], write: () => PromiseLike<unknown>): Promise<void> {
    let finish = (): void => {};
    await this.willOperate(paths, new Promise((resolve) => (finish = () => resolve([]))));
    await Promise.resolve(write()).finally(finish);
  }
}
