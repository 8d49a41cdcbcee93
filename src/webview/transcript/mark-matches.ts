import type { Found } from "../../core/transcript/messages.ts";
import { phrasePattern } from "../../core/transcript/phrase.ts";

/** What the chat adds to the words of the conversation. */
const ours = ".visually-hidden, .sent-at, .asking, .tool-notes, .turn-end, .edit-gutter, .fold-work";

/** For about this long, the list corrects its own scrolling to a row as the rows around it are measured. */
const settleMs = 250;

/** Colours the matches in the rows in view, as those come and go, until the returned function is called. */
export function markMatches(scroller: HTMLElement, text: string, current: Found["current"]): () => void {
  let settling: ReturnType<typeof setTimeout> | undefined;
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
      if (settling !== undefined) continue;
      bringIntoView(range, scroller);
      settling = setTimeout(bringIntoView, settleMs, range, scroller);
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
    clearTimeout(settling);
    CSS.highlights.clear();
  };
}

/** The match itself, since the text around it can be taller and wider than the view. */
function bringIntoView(range: Range, scroller: HTMLElement): void {
  if (range.collapsed) return;
  const wide = range.startContainer.parentElement?.closest("pre, table");
  const [match, view] = [range.getBoundingClientRect(), scroller.getBoundingClientRect()];
  scroller.scrollTop += match.top - view.top - view.height / 2;
  if (wide && (match.right > wide.getBoundingClientRect().right || match.left < view.left))
    wide.scrollLeft += match.left - view.left - view.width / 2;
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
