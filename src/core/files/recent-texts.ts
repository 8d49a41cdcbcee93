import { countLines, findHunks, splitLines } from "../review/hunks.ts";
import { merge } from "../review/merge.ts";
import { normalized } from "./text-style.ts";

/** As the editor reports it. Those of one event apply one after another. */
export interface TextChange {
  rangeOffset: number;
  rangeLength: number;
  text: string;
}

const EDITS_KEPT = 200;

/**
 * The texts that a document has had lately. The editor reports a save when it is over, and by then the person may have
 * typed on and an agent may have written the file, so neither the document nor the disk need be what was saved.
 */
export class RecentTexts {
  readonly #edits: (readonly TextChange[])[] = [];

  constructor(private first: string) {}

  edited(changes: readonly TextChange[]): void {
    this.#edits.push(changes);
    if (this.#edits.length > EDITS_KEPT) this.first = this.#edits.splice(0, EDITS_KEPT / 2).reduce(applied, this.first);
  }

  /** The one that is nearest to the file. Of equals it is the earliest, so that more counts as unsaved and none is lost. */
  nearestTo(disk: string): string {
    const wanted = normalized(disk);
    for (const text of this.#texts()) if (normalized(text) === wanted) return text;
    const lines = splitLines(wanted);
    let nearest = { text: this.first, distance: Infinity };
    for (const text of this.#texts()) {
      const { added, removed } = countLines(findHunks(splitLines(normalized(text)), lines));
      if (added + removed < nearest.distance) nearest = { text, distance: added + removed };
    }
    return nearest.text;
  }

  *#texts(): Generator<string> {
    let text = this.first;
    yield text;
    for (const changes of this.#edits) {
      text = applied(text, changes);
      yield text;
    }
  }
}

export interface TextPair {
  from: string;
  to: string;
}

/** A saved text without others' changes that were merged into its document during the save, and with all of them. */
export function sortOutSave(saved: string, merges: readonly TextPair[]): { own: string; whole: string } {
  const text = normalized(saved);
  const own = merges.reduceRight((result, { from, to }) => merge(to, result, from).text, text);
  const whole = merges.reduce((result, { from, to }) => merge(from, result, to).text, text);
  return { own: own === text ? saved : own, whole: whole === text ? saved : whole };
}

function applied(before: string, changes: readonly TextChange[]): string {
  return changes.reduce(
    (result, { rangeOffset, rangeLength, text }) =>
      result.slice(0, rangeOffset) + text + result.slice(rangeOffset + rangeLength),
    before,
  );
}
