const NEWLINE = 0x0a;

/** How much of the agent's output is held for the next window. */
export const BACKLOG_BYTES = 32 * 1024 * 1024;

/** The lines of the agent's output that the journal may not have yet. */
export class Backlog {
  chunks: Buffer[] = [];
  #bytes = 0;
  /** How many line ends came before the first chunk. */
  #linesBefore = 0;
  /** The last line of which anything was dropped for room. */
  #damagedLine = 0;
  #trimmedTo = 0;

  get isFull(): boolean {
    return this.#bytes >= BACKLOG_BYTES;
  }

  /** Whether it holds all that came after the last trim. */
  get isWhole(): boolean {
    return this.#damagedLine <= this.#trimmedTo;
  }

  /** How many whole lines the agent has written. */
  get lines(): number {
    let count = this.#linesBefore;
    for (const chunk of this.chunks)
      for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) count++;
    return count;
  }

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.#bytes += chunk.length;
  }

  /** Lets go of the agent's first `lines` lines. */
  trim(lines: number): void {
    this.#trimmedTo = lines;
    this.#drop(lines, 0);
  }

  /** Drops the older half, for a window that has been sent it and has not said that it is stored. */
  makeRoom(): void {
    this.#drop(Infinity, BACKLOG_BYTES / 2);
    this.#damagedLine = this.#linesBefore + 1;
  }

  #drop(lines: number, bytesToKeep: number): void {
    let whole = 0;
    for (const chunk of this.chunks) {
      let start = 0;
      while (start < chunk.length && this.#linesBefore < lines && this.#bytes - start > bytesToKeep) {
        const end = chunk.indexOf(NEWLINE, start);
        if (end >= 0) this.#linesBefore++;
        start = end >= 0 ? end + 1 : chunk.length;
      }
      this.#bytes -= start;
      this.chunks[whole] = chunk.subarray(start);
      if (start < chunk.length) break;
      whole++;
    }
    this.chunks = this.chunks.slice(whole);
  }
}

/** The end of a growing text: more than `keep` characters of it, and about twice that at most. */
export class TextTail {
  text = "";
  skipped = 0;

  constructor(private readonly keep: number) {}

  add(more: string): void {
    this.text += more;
    if (this.text.length <= 2 * this.keep + 2) return;
    const end = this.text.slice(-this.keep - 2).replace(/^[\udc00-\udfff]/, "");
    this.skipped += this.text.length - end.length;
    this.text = end;
  }
}
