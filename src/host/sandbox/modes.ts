// An agent describes its modes as they are outside: with all of the disk, and a person who answers its questions.

import { type Control, type ControlOption, modeOf } from "../../core/thread/controls.ts";
import { MODES as CODEX } from "./codex.ts";

const UNATTENDED = "Works in the sandbox. You are asked only what your rules ask.";
const ANSWERED = "In the sandbox, what it asks is allowed unless a rule is against it.";

/** Has each mode say what holds in the sandbox. `isAnswered` is false where the agent's questions go to the person. */
export function withConfinedModes(controls: Control[], isAnswered: boolean): Control[] {
  const mode = modeOf(controls);
  if (!mode) return controls;
  const isCodex = mode.options.some(({ value }) => value === CODEX.unconfined);
  function wordsFor({ value, asks, description }: ControlOption): Partial<ControlOption> {
    if (value === CODEX.unconfined) return { name: "Unattended", description: UNATTENDED };
    if (isCodex && value !== CODEX.asking)
      return { description: "Cannot work in the sandbox. The next prompt puts the mode back." };
    if (!isAnswered) return {};
    if (asks) return { name: isCodex ? "Unattended, without hooks" : "Unattended", description: UNATTENDED };
    return { description: [description?.replace(/\.?$/, "."), ANSWERED].filter(Boolean).join(" ") };
  }
  const options = mode.options.map((option) => ({ ...option, ...wordsFor(option) }));
  return controls.map((control) => (control === mode ? { ...mode, options } : control));
}
