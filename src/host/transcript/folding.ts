import type { ThreadEvent } from "../../core/thread/events.ts";
import type { Outline } from "../../core/transcript/outline.ts";

/** Keeps rows from folding under a person who reads them. A turn that ends meanwhile folds with the next prompt. */
export class Folding {
  #reading = false;
  /** The end of a turn that came while the person read, and that no prompt has followed. */
  #heldEnd: number | undefined;

  setReading(outline: Outline, reading: boolean): void {
    this.#reading = reading;
    if (reading) outline.holdThought();
    this.#update(outline);
  }

  onEvent(outline: Outline, { type }: ThreadEvent, index: number): void {
    if (type !== "prompt" && type !== "turnEnd") return;
    if (this.#reading) outline.holdFolds(index);
    this.#heldEnd = this.#reading && type === "turnEnd" ? index : undefined;
    this.#update(outline);
  }

  #update(outline: Outline): void {
    if (this.#reading) return;
    outline.releaseFolds();
    if (this.#heldEnd !== undefined) outline.holdFolds(this.#heldEnd);
  }
}
