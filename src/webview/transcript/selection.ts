import { signal } from "@preact/signals";

const mostHeldRows = 200;

/** The rows that hold the selection or the focus. Taking them out of the page would lose it. */
export const heldRows = signal<number[]>([]);

for (const type of ["selectionchange", "focusin"]) {
  document.addEventListener(type, () => {
    const rows = findHeldRows();
    if (rows.join() !== heldRows.peek().join()) heldRows.value = rows;
  });
}

export function hasSelection(within: Element): boolean {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && within.contains(selection.anchorNode);
}

function findHeldRows(): number[] {
  const selection = getSelection();
  const focused = rowOf(document.activeElement);
  const held = focused === undefined ? [] : [focused];
  const [anchor, focus] = [rowOf(selection?.anchorNode), rowOf(selection?.focusNode)];
  if (selection?.isCollapsed || anchor === undefined || focus === undefined) return held;
  const length = Math.min(Math.abs(focus - anchor) + 1, mostHeldRows);
  return [...held, ...Array.from({ length }, (_, step) => anchor + step * Math.sign(focus - anchor))];
}

/** Returns a function that puts the selection back: a text node that gets new text forgets its part in it. */
export function saveSelection(within: Element): () => void {
  const selection = getSelection();
  if (!selection || !hasSelection(within)) return () => {};
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  return () => {
    if (selection.anchorOffset === anchorOffset && selection.focusOffset === focusOffset) return;
    if (reaches(anchorNode, anchorOffset) && reaches(focusNode, focusOffset)) {
      selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
    }
  };
}

function reaches(node: Node | null, offset: number): node is Node {
  return node?.isConnected === true && offset <= (node instanceof Text ? node.length : node.childNodes.length);
}

function rowOf(node: Node | null | undefined): number | undefined {
  const row = (node instanceof Element ? node : node?.parentElement)?.closest<HTMLElement>("[data-row]");
  return row ? Number(row.dataset.row) : undefined;
}
