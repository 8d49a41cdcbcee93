import { slice } from "../store.ts";
import { setText, text } from "./draft.ts";

let position = -1;

/**
 * Steps to an earlier or a later prompt, and returns whether it did. It starts only from an empty text box and goes on
 * only while the recalled text is untouched, so it never replaces what the person wrote.
 */
export function recall(step: 1 | -1, input: HTMLTextAreaElement): boolean {
  const prompts = slice("earlierPrompts").value ?? [];
  if (text.value === "") position = -1;
  else if (text.value !== prompts[position]) return false;

  const caret = input.selectionStart;
  const linesBeyond = (step === 1 ? text.value.slice(0, caret) : text.value.slice(caret)).includes("\n");
  const next = position + step;
  if ((linesBeyond && caret !== text.value.length) || next < -1 || next >= prompts.length) return false;
  position = next;
  setText(prompts[position] ?? "");
  return true;
}
