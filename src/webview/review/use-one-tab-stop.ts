import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

type Place = { row: number; column: number };

const MOVES: Record<string, (place: Place) => Place> = {
  ArrowUp: ({ row, column }) => ({ row: row - 1, column }),
  ArrowDown: ({ row, column }) => ({ row: row + 1, column }),
  ArrowLeft: ({ row, column }) => ({ row, column: column - 1 }),
  ArrowRight: ({ row, column }) => ({ row, column: column + 1 }),
  Home: ({ column }) => ({ row: 0, column }),
  End: ({ column }) => ({ row: Infinity, column }),
};

const within = <T>(items: T[], index: number): T | undefined => items[Math.max(0, Math.min(index, items.length - 1))];

/** Makes the buttons in an element's rows one tab stop, with the arrow keys inside. The focus stays in place when its row goes. */
export function useOneTabStop(rowSelector: string): RefObject<HTMLElement | null> {
  const element = useRef<HTMLElement>(null);
  const current = useRef<{ place: Place; button?: HTMLButtonElement | undefined; hasFocus: boolean }>({
    place: { row: 0, column: 0 },
    hasFocus: false,
  });

  useLayoutEffect(() => {
    const container = element.current as HTMLElement;
    const state = current.current;
    const rows = [...container.querySelectorAll(rowSelector)].map((row) => [
      ...row.querySelectorAll<HTMLButtonElement>("button:enabled"),
    ]);
    const buttonAt = ({ row, column }: Place): HTMLButtonElement | undefined => within(within(rows, row) ?? [], column);
    function settleOn(button: HTMLButtonElement | undefined): void {
      const row = rows.findIndex((buttons) => buttons.some((each) => each === button));
      if (!button || row < 0) return;
      Object.assign(state, { button, place: { row, column: rows[row]?.indexOf(button) } });
      for (const each of rows.flat()) each.tabIndex = each === button ? 0 : -1;
    }

    const isGone = !state.button?.isConnected;
    settleOn(isGone ? buttonAt(state.place) : state.button);
    if (isGone && state.hasFocus && document.hasFocus()) state.button?.focus();

    const listening = new AbortController();
    const { signal } = listening;
    const onFocus = ({ target }: FocusEvent): void => {
      state.hasFocus = container.contains(target as Node);
      if (state.hasFocus) settleOn(target as HTMLButtonElement);
    };
    const onKey = (event: KeyboardEvent): void => {
      const move = MOVES[event.key];
      if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      buttonAt(move(state.place))?.focus();
    };
    document.addEventListener("focusin", onFocus, { signal });
    container.addEventListener("keydown", onKey, { signal });
    return () => listening.abort();
  });
  return element;
}
