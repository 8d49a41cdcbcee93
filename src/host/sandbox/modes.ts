// An agent describes its modes as they are outside: with all of the disk, and a person who answers its questions.

import { type Control, type ControlOption, modeOf, selectedOption } from "../../core/thread/controls.ts";
import type { Session } from "../sessions/session.ts";
import { MODES as CODEX, isCodexMode } from "./codex.ts";

const UNATTENDED = "Works in the sandbox. You are asked only what your rules ask.";
const ANSWERED = "In the sandbox, what it asks is allowed unless a rule is against it.";
const PUT_BACK = "The mode was put back to the one in which your rules see what the agent does.";

/** In a mode that does not ask, the rules would see nothing. Codex has a hook for that, and `fitCodex` sets its mode. */
export async function keepAsking(session: Session): Promise<void> {
  const [mode, { live }] = [modeOf(session.thread.controls), session];
  if (!live || !mode || isCodexMode(mode)) return;
  const asking = mode.options.find(({ asks }) => asks);
  if (!asking || selectedOption(mode)?.asks !== false) return;
  await live.connection.setControl(live.sessionId, mode.id, asking.value);
  session.record({ type: "notice", severity: "info", title: PUT_BACK });
}

/**
 * Has each mode say what holds in the sandbox, and offers none that would be put back. `isAnswered` is false where the
 * agent's questions go to the person.
 */
export function withConfinedModes(controls: Control[], isAnswered: boolean): Control[] {
  const mode = modeOf(controls);
  if (!mode) return controls;
  const isCodex = isCodexMode(mode);
  function wordsFor({ value, asks, description }: ControlOption): Partial<ControlOption> {
    if (value === CODEX.unconfined) return { name: "Unattended", description: UNATTENDED };
    if (asks === false) return { description: "Cannot work in the sandbox. The next prompt puts the mode back." };
    if (!isAnswered) return {};
    if (asks) return { name: isCodex ? "Unattended, without hooks" : "Unattended", description: UNATTENDED };
    return { description: [description?.replace(/\.?$/, "."), ANSWERED].filter(Boolean).join(" ") };
  }
  const options = mode.options
    .filter(({ value, asks }) => asks !== false || value === mode.value || value === CODEX.unconfined)
    .map((option) => ({ ...option, ...wordsFor(option) }));
  return controls.map((control) => (control === mode ? { ...mode, options } : control));
}
