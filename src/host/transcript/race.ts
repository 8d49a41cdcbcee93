import type { ThreadEvent } from "../../core/thread/events.ts";

/** About eight screens a second. */
const charactersPerMs = 10;
/** The longest pause that a race outlasts, however much came before it. */
const longestPauseMs = 100;
/** A long answer that arrives all at once is no race. */
const raceAfterMs = 150;

/** A time in which one answer has kept coming. Each character makes it last a little longer. */
interface Stretch {
  entry: number;
  since: number;
  until: number;
  isRace?: boolean;
}

/** Tells when an answer has been coming much faster than anyone reads, so that formatting it would be seen by nobody. */
export class Race {
  readonly #onMayHaveEnded: () => void;
  #stretch: Stretch | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(onMayHaveEnded: () => void) {
    this.#onMayHaveEnded = onMayHaveEnded;
  }

  /** `entry` is the index of the last entry that the event changed. */
  onEvent(event: ThreadEvent, entry: number): void {
    if (event.type !== "chunk" || event.role !== "agent" || event.parentId || event.content.type !== "text") {
      this.#stretch = undefined;
      return;
    }
    const now = performance.now();
    if (this.#stretch?.entry !== entry || this.#stretch.until < now) this.#stretch = { entry, since: now, until: now };
    const stretch = this.#stretch;
    stretch.until += event.content.text.length / charactersPerMs;
    if (stretch.until < now + longestPauseMs) return;
    stretch.until = now + longestPauseMs;
    if (now - stretch.since >= raceAfterMs) stretch.isRace = true;
  }

  /** The index of the answer that races, if one does. The owner is then told when to ask again. */
  watch(): number | undefined {
    this.dispose();
    const now = performance.now();
    if (!this.#stretch?.isRace || now >= this.#stretch.until) return undefined;
    this.#timer = setTimeout(this.#onMayHaveEnded, this.#stretch.until - now);
    return this.#stretch.entry;
  }

  dispose(): void {
    clearTimeout(this.#timer);
  }
}
