import type { ComponentChildren } from "preact";

export function ChangedFiles(): ComponentChildren {
  return null;
}
