import type { ComponentChildren } from "preact";

export function AddAgentOffer(): ComponentChildren {
  return null;
}
