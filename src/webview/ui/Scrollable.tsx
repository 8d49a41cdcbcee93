import type { ComponentChildren, VNode } from "preact";

/** Preformatted text in the editor's font. A long line scrolls this block, and nothing around it. */
export function Scrollable({ children }: { children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: scrolling must work by keyboard
    <pre class="scrollable" tabIndex={0}>
      {children}
    </pre>
  );
}
