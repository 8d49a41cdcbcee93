import type { ComponentChildren } from "preact";

/** A sentence of ours, in which what stands between backticks is code. */
export function Ticked({ text }: { text: string }): ComponentChildren {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 0 ? part : <code>{part}</code>));
}
