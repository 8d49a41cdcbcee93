import type { RefObject, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { asPrompt, commandOf, runsProgram } from "../../core/composer/commands.ts";
import { type Trigger, triggerAt } from "../../core/composer/trigger.ts";
import { directionOf } from "../../core/transcript/direction.ts";
import { send, slice } from "../store.ts";
import { attachPasted } from "./attach-files.ts";
import { Completions, LIST_ID, optionId } from "./Completions.tsx";
import { isShellCommand, isUnchanged, selectionToSend, setText, submit, text } from "./draft.ts";
import { canStop } from "./Queue.tsx";
import { recall } from "./recall.ts";
import { useCompletions } from "./use-completions.ts";
import { useFocus } from "./use-focus.ts";

const DIRECTION_SAMPLE = 2000;

/** Types at the caret, in a way that the text box's own undo knows about. */
export function typeInto(input: HTMLTextAreaElement, value: string): void {
  input.focus();
  document.execCommand("insertText", false, value);
}

/** Goes straight to a card that waits. What lies between it and the text box is reached by Tab from there. */
function focusCard(): boolean {
  const first = document.querySelector<HTMLElement>(
    ".permission [data-first], .elicitation :is(input, .buttons button)",
  );
  first?.focus();
  return first !== null;
}

export function PromptInput({
  input,
  placeholder,
}: {
  input: RefObject<HTMLTextAreaElement | null>;
  placeholder: string;
}): VNode {
  // Set by typing only, so that a recalled prompt or a restored draft opens no list.
  const [typed, setTyped] = useState<{ text: string; caret: number }>();
  const trigger = typed?.text === text.value && !isShellCommand() ? triggerAt(typed.text, typed.caret) : undefined;
  const replace = ({ start, end }: Trigger, value: string): void => {
    input.current?.setSelectionRange(start, end);
    if (input.current) typeInto(input.current, value);
  };
  const completing = useCompletions(trigger, replace, () => submit(false));

  const caretBefore = useRef(0);

  useFocus(input);

  /** Returns whether the key was ours. */
  const press = (
    { key, shiftKey, altKey, ctrlKey, metaKey, repeat }: KeyboardEvent,
    box: HTMLTextAreaElement,
  ): boolean => {
    const withCommand = ctrlKey || metaKey;
    const latestCommand = slice("shellCommands").value?.at(-1);
    if (altKey || (withCommand && key !== "Enter")) return false;
    if (shiftKey) return key === "Tab" && focusCard();
    if (!withCommand && completing?.handleKey(key)) return true;
    if (key === "ArrowUp" || key === "ArrowDown") {
      if (!recall(key === "ArrowUp" ? 1 : -1, box)) return false;
    } else if (key === "Backspace") {
      // One that is held down was deleting text.
      if (repeat || box.selectionEnd > 0 || !selectionToSend()) return false;
      send({ type: "useSelection", attach: false });
    } else if (key === "Enter") submit(withCommand);
    // An Escape that is held down has already closed a list or a dialog.
    else if (key !== "Escape" || repeat) return false;
    else if (slice("draft").value?.editing && isUnchanged()) send({ type: "cancelEdit" });
    else if (slice("aside").value) send({ type: "closeAside" });
    else if (canStop()) send({ type: "stop" });
    else if (latestCommand) send({ type: "stopShellCommand", id: latestCommand.id });
    else return false;
    setTyped(undefined);
    return true;
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    // Safari ends a composition before the Enter that confirms it, which then has only this key code.
    if (event.isComposing || event.keyCode === 229 || !input.current || !press(event, input.current)) return;
    event.preventDefault();
    // The editor would take it for one of its own keys.
    event.stopPropagation();
  };
  const forgetIfMoved = (): void => {
    if (typed && typed.caret !== input.current?.selectionEnd) setTyped(undefined);
  };

  const command = commandOf(slice("commands").value ?? [], text.value);
  const hint = isShellCommand()
    ? "Enter runs this. Its output goes with your next prompt"
    : command?.hint && `/${command.name} ${command.hint}`;
  const hasOptions = completing !== undefined && completing.items.length > 0;
  return (
    <>
      {completing && <Completions completing={completing} />}
      <textarea
        ref={input}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={hasOptions ? LIST_ID : undefined}
        aria-activedescendant={hasOptions && completing.selected >= 0 ? optionId(completing.selected) : undefined}
        class={isShellCommand() ? "shell-command" : undefined}
        aria-describedby={hint ? "command-hint" : undefined}
        placeholder={placeholder}
        rows={1}
        dir={directionOf(text.value.slice(0, DIRECTION_SAMPLE)) ?? "auto"}
        value={text.value}
        onInput={({ currentTarget, inputType }) => {
          // A log that is pasted or dropped can begin with `!` too.
          const isTyped =
            !/^insertFrom(Paste|Drop|Yank)/.test(inputType) || (runsProgram(text.value) && caretBefore.current > 0);
          setText(isTyped ? currentTarget.value : asPrompt(currentTarget.value));
          setTyped({ text: currentTarget.value, caret: currentTarget.selectionEnd });
        }}
        onBeforeInput={({ currentTarget }) => {
          caretBefore.current = currentTarget.selectionStart;
        }}
        onKeyDown={onKeyDown}
        onKeyUp={forgetIfMoved}
        onClick={forgetIfMoved}
        onBlur={() => setTyped(undefined)}
        onPaste={(event) => {
          if (event.clipboardData && attachPasted(event.clipboardData)) event.preventDefault();
        }}
      />
      {hint && (
        <p id="command-hint" class="command-hint muted ellipsis">
          {hint}
        </p>
      )}
    </>
  );
}
