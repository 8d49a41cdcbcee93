import type { ThreadEvent } from "../../core/thread/events.ts";
import type { Outline } from "../../core/transcript/outline.ts";

/** Keeps rows from folding under a person who reads them. A turn that ends meanwhile folds with the next prompt. */
export class Folding {
  #reading = false;
  #promptedSince = false;

  setReading(outline: Outline, reading: boolean): void {
    this.#reading = reading;
    if (reading) outline.holdThought();
    else if (this.#promptedSince) outline.releaseFolds();
  }

  onEvent(outline: Outline, { type }: ThreadEvent, index: number): void {
    if (type !== "prompt" && type !== "turnEnd") return;
    this.#promptedSince = type === "prompt";
    if (this.#reading) outline.holdFolds(index);
    else outline.releaseFolds();
  }
}
