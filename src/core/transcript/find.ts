import type { Entry } from "../thread/entries.ts";
import { attachedText } from "./excerpts.ts";
import type { Found } from "./messages.ts";
import type { Outline } from "./outline.ts";
import { phrasePattern } from "./phrase.ts";
import { blocksOf, repeatsError } from "./shape.ts";
import { isShownInMarkdown, shownText } from "./shown-text.ts";

const mostMatches = 1000;

/** A card, a prompt or a notice counts once, however often it holds the text, and has no `block`. */
interface Match {
  entry: number;
  block?: number;
  offset: number;
}

/** Searches the thread, so it reaches what is folded or out of the page. */
export class Finder {
  #text = "";
  #position = 0;

  find(outline: Outline, text: string, step: -1 | 0 | 1): Found {
    const pattern = phrasePattern(text);
    const matches = text === "" ? [] : matchesIn(outline.thread.entries, pattern);
    const total = Math.min(matches.length, mostMatches);
    this.#position = text === this.#text && total > 0 ? (this.#position + step + total) % total : 0;
    this.#text = text;
    const match = matches[this.#position];
    if (!match) return { total, more: false };

    const sections = outline.reveal(match.entry, pattern);
    const blocks = blocksOf(outline.thread.entries[match.entry] as Entry);
    const attached = sections.find(
      (section) => section.kind === "attachment" && attachedText(blocks[section.block]).search(pattern) >= 0,
    );
    const current = { number: this.#position + 1, row: (attached ?? sections[0])?.firstRow ?? 0, nth: 0 };
    for (const section of sections) {
      if (section.kind !== "text" || section.block !== match.block) continue;
      const piece = section.pieces.indexAt(match.offset);
      current.row = section.firstRow + piece;
      current.nth = matches
        .slice(0, this.#position)
        .filter(({ entry, block }) => entry === match.entry && block === match.block)
        .filter(({ offset }) => section.pieces.indexAt(offset) === piece).length;
    }
    return { total, more: matches.length > total, current };
  }
}

function matchesIn(entries: readonly Entry[], pattern: RegExp): Match[] {
  const matches: Match[] = [];
  for (const [index, entry] of entries.entries()) {
    if (repeatsError(entry, entries[index + 1])) continue;
    const before = matches.length;
    for (const [block, content] of blocksOf(entry).entries()) {
      if (content.type !== "text") continue;
      for (const { index: offset } of content.text.matchAll(pattern)) {
        if (!isShownInMarkdown(content.text, offset)) continue;
        if (matches.push({ entry: index, block, offset }) > mostMatches) return matches;
      }
    }
    if (matches.length > before || shownText(entry).search(pattern) < 0) continue;
    if (matches.push({ entry: index, offset: 0 }) > mostMatches) break;
  }
  return matches;
}
