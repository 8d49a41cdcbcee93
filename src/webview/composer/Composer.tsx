import type { ComponentChildren } from "preact";

export function Composer(): ComponentChildren {
  return null;
}
