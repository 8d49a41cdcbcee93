import { signal } from "@preact/signals";
import type { VNode } from "preact";

const latest = signal<{ id: number; text: string }[]>([]);
let nextId = 0;

/** Has a screen reader say this, once it has finished what it is saying. */
export function announce(text: string): void {
  latest.value = [...latest.peek().slice(-2), { id: nextId++, text }];
}

export function Announcer(): VNode {
  return (
    <div class="visually-hidden announcer" aria-live="polite">
      {latest.value.map(({ id, text }) => (
        <p key={id}>{text}</p>
      ))}
    </div>
  );
}
