import type { Found } from "../../core/transcript/messages.ts";
import { phrasePattern } from "../../core/transcript/phrase.ts";

/** What the chat adds to the words of the conversation. */
const ours = ".visually-hidden, .sent-at, .asking, .tool-notes, .turn-end, .edit-gutter, .fold-work";

/** Colours the matches in the rows in view, as those come and go, until the returned function is called. */
export function markMatches(scroller: HTMLElement, text: string, current: Found["current"]): () => void {
  let shown = false;
  let frame = 0;
  const mark = (): void => {
    const all = new Highlight();
    const active = new Highlight();
    for (const row of scroller.querySelectorAll<HTMLElement>("[data-row]")) {
      const ranges = rangesIn(row, text);
      for (const range of ranges) all.add(range);
      const range = Number(row.dataset.row) === current?.row && (ranges[current.nth] ?? ranges.at(-1));
      if (!range) continue;
      active.add(range);
      if (!shown) range.startContainer.parentElement?.scrollIntoView({ block: "center", inline: "nearest" });
      shown = true;
    }
    CSS.highlights.set("match", all).set("current-match", active);
  };
  const markSoon = (): void => {
    cancelAnimationFrame(frame);
    // New rows have their places only after the frame that measures them.
    frame = requestAnimationFrame(() => {
      frame = requestAnimationFrame(mark);
    });
  };
  const observer = new MutationObserver(markSoon);
  observer.observe(scroller, { subtree: true, childList: true, characterData: true });
  markSoon();
  return () => {
    observer.disconnect();
    cancelAnimationFrame(frame);
    CSS.highlights.clear();
  };
}

/** A match may span several text nodes, as in highlighted code. */
function rangesIn(row: HTMLElement, text: string): Range[] {
  const nodes: { node: Node; start: number }[] = [];
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  let whole = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest(ours)) continue;
    nodes.push({ node, start: whole.length });
    whole += node.textContent;
  }
  return [...whole.matchAll(phrasePattern(text.replace(/`/g, "") || text))].flatMap(({ index, 0: { length } }) => {
    const first = nodes.findLast(({ start }) => start <= index);
    const last = nodes.findLast(({ start }) => start < index + length);
    if (!first || !last) return [];
    const range = new Range();
    range.setStart(first.node, index - first.start);
    range.setEnd(last.node, index + length - last.start);
    return range;
  });
}
