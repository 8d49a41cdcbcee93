import { type FileHandle, open } from "node:fs/promises";
import { Serial } from "../base/serial.ts";

const NEWLINE = 0x0a;

/**
 * Appends lines to a file that only its user can read. The caller holds the file's lock.
 * What a failed write left over stays queued, so a later `flush` goes on at the exact byte.
 */
export class JournalWriter {
  readonly #path: string;
  #file: FileHandle | undefined;
  #queue: Buffer[] = [];
  readonly #writes = new Serial();

  constructor(path: string) {
    this.#path = path;
  }

  get queuedBytes(): number {
    return this.#queue.reduce((sum, bytes) => sum + bytes.length, 0);
  }

  append(lines: readonly string[]): void {
    if (lines.length > 0) this.#queue.push(Buffer.from(`${lines.join("\n")}\n`));
  }

  /** Hands the queue to the system, which outlasts a killed process. `durable` also outlasts a power cut. */
  flush({ durable = false } = {}): Promise<void> {
    return this.#writes.run(() => this.#write(durable));
  }

  async close(): Promise<void> {
    await this.#writes.idle();
    await this.#file?.close();
    this.#file = undefined;
  }

  async #write(durable: boolean): Promise<void> {
    while (this.#queue.length > 0) {
      this.#file ??= await openAtLineStart(this.#path);
      this.#drop((await this.#file.writev([...this.#queue])).bytesWritten);
    }
    if (durable) await this.#file?.datasync();
  }

  #drop(written: number): void {
    let left = written;
    this.#queue = this.#queue.flatMap((bytes) => {
      const rest = bytes.subarray(left);
      left -= bytes.length - rest.length;
      return rest.length > 0 ? [rest] : [];
    });
  }
}

/** Ends a torn last line and adds an empty one, by which a reader tells a crash from damage. */
async function openAtLineStart(path: string): Promise<FileHandle> {
  const file = await open(path, "a+", 0o600);
  try {
    const { size } = await file.stat();
    if (size === 0) return file;
    const { buffer } = await file.read(Buffer.alloc(1), 0, 1, size - 1);
    if (buffer[0] !== NEWLINE) await file.appendFile("\n\n");
    return file;
  } catch (error) {
    await file.close();
    throw error;
  }
}
