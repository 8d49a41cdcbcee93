import type { ComponentChildren } from "preact";

export function SignIn(): ComponentChildren {
  return null;
}
