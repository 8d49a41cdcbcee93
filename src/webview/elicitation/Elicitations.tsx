import type { ComponentChildren } from "preact";

export function Elicitations(): ComponentChildren {
  return null;
}
