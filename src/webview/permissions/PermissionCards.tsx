import type { ComponentChildren } from "preact";

export function PermissionCards(): ComponentChildren {
  return null;
}
