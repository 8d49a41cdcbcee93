import type { ComponentChildren } from "preact";

export function RestoreButton(_props: { turnId: string }): ComponentChildren {
  return null;
}
