import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { IconButton } from "../ui/Button.tsx";
import { refocus } from "./draft.ts";

/** Holds the controls that do not fit in the row. They follow its button in the order of Tab. */
export function MoreMenu({ children }: { children: ComponentChildren }): VNode {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  const onKeyDown = (event: KeyboardEvent): void => {
    const buttons = [...(root.current?.querySelectorAll("button") ?? [])];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!open || (!step && event.key !== "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    buttons.at(step ? (buttons.indexOf(event.target as HTMLButtonElement) + step) % buttons.length : 0)?.focus();
    if (!step) setOpen(false);
  };
  const onFocusOut = ({ relatedTarget }: FocusEvent): void => {
    if (!root.current?.contains(relatedTarget as Node | null)) setOpen(false);
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears what its buttons are sent
    <div ref={root} class="more" onKeyDown={onKeyDown} onFocusOut={onFocusOut}>
      <IconButton icon="ellipsis" label="More" aria-expanded={open} onClick={() => setOpen(!open)} />
      {open && (
        // biome-ignore lint/a11y: a button's click comes here, by mouse or by key
        <div class="more-menu" onClick={refocus}>
          {children}
        </div>
      )}
    </div>
  );
}
