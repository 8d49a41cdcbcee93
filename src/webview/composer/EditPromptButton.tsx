import type { ComponentChildren } from "preact";

export function EditPromptButton(_props: { entry: number; turnId: string | undefined }): ComponentChildren {
  return null;
}
