import type { ComponentChildren } from "preact";

export function SessionStatus(): ComponentChildren {
  return null;
}
