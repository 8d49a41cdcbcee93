/** The last `limit` bytes of a growing text, cut between characters. It holds about twice that at most. */
export class OutputTail {
  readonly #limit: number;
  #chunks: Buffer[] = [];
  #held = 0;
  #total = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get truncated(): boolean {
    return this.#total > this.#limit;
  }

  append(text: string): void {
    const bytes = Buffer.from(text);
    this.#chunks.push(bytes);
    this.#held += bytes.length;
    this.#total += bytes.length;
    if (this.#held > 2 * this.#limit) this.#trim();
  }

  text(): string {
    return this.#trim().toString();
  }

  #trim(): Buffer {
    const all = Buffer.concat(this.#chunks);
    let start = Math.max(0, all.length - this.#limit);
    while (isContinuation(all[start])) start++;
    const tail = all.subarray(start);
    this.#chunks = [tail];
    this.#held = tail.length;
    return tail;
  }
}

function isContinuation(byte: number | undefined): boolean {
  return byte !== undefined && (byte & 0xc0) === 0x80;
}
