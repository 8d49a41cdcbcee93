import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon, Spinner } from "../ui/Icon.tsx";
import type { Completing } from "./use-completions.ts";

export const LIST_ID = "completions";
export const optionId = (index: number): string => `completion-${index}`;

/** The list above the text box. The keyboard stays in the text box, which names the selected option. */
export function Completions({ completing }: { completing: Completing }): VNode {
  const { kind, items, selected, searching, accept } = completing;
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    list.current?.children[selected]?.scrollIntoView({ block: "nearest" });
  }, [selected, items[0]?.key]);
  const hint = selected === -1 ? "Tab adds the first. Enter sends as typed" : "Or hold Shift and drop a file";

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: only keeps a click from taking the focus
    <div class="completions" onMouseDown={(event) => event.preventDefault()}>
      {items.length > 0 && (
        <div id={LIST_ID} ref={list} role="listbox" aria-label={kind === "command" ? "Commands" : "Context"}>
          {items.map((item, index) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the text box handles the keys
            <div
              key={item.key}
              id={optionId(index)}
              role="option"
              tabIndex={-1}
              aria-selected={index === selected}
              title={item.detail}
              onClick={() => accept(index)}
            >
              {item.icon && <Icon name={item.icon} />}
              <span class="ellipsis">
                {item.label} <span class="detail">{item.detail}</span>
              </span>
            </div>
          ))}
        </div>
      )}
      {kind === "mention" && (
        <p class="muted">
          {searching && <Spinner />}
          <span class="ellipsis">{searching ? "Searching…" : items.length === 0 ? "No matches" : hint}</span>
        </p>
      )}
    </div>
  );
}
