import type { RefObject, VNode } from "preact";
import { useState } from "preact/hooks";
import { commandOf } from "../../core/composer/commands.ts";
import { type Trigger, triggerAt } from "../../core/composer/trigger.ts";
import { send, slice } from "../store.ts";
import { attachPasted } from "./attach-files.ts";
import { Completions, LIST_ID, optionId } from "./Completions.tsx";
import { isUnchanged, setText, submit, text } from "./draft.ts";
import { recall } from "./recall.ts";
import { useCompletions } from "./use-completions.ts";
import { useFocus } from "./use-focus.ts";

/** Types at the caret, in a way that the text box's own undo knows about. */
export function typeInto(input: HTMLTextAreaElement, value: string): void {
  input.focus();
  document.execCommand("insertText", false, value);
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
  const trigger = typed?.text === text.value ? triggerAt(typed.text, typed.caret) : undefined;
  const completing = useCompletions(trigger, ({ start, end }: Trigger, value: string) => {
    input.current?.setSelectionRange(start, end);
    if (input.current) typeInto(input.current, value);
  });

  useFocus(input);

  const onKeyDown = (event: KeyboardEvent): void => {
    // Safari ends a composition before the Enter that confirms it, which then has only this key code.
    if (event.isComposing || event.keyCode === 229 || !input.current) return;
    const { key } = event;
    const withCommand = event.ctrlKey || event.metaKey;
    if (event.shiftKey || event.altKey || (withCommand && key !== "Enter")) return;
    if (withCommand || !completing?.handleKey(key)) {
      if (key === "Enter") submit(withCommand);
      else if (key === "Escape" && slice("draft").value?.editing && isUnchanged()) send({ type: "cancelEdit" });
      else if (key !== "ArrowUp" && key !== "ArrowDown") return;
      else if (!recall(key === "ArrowUp" ? 1 : -1, input.current)) return;
      setTyped(undefined);
    }
    event.preventDefault();
    // The editor would take it for one of its own keys.
    event.stopPropagation();
  };
  const forgetIfMoved = (): void => {
    if (typed && typed.caret !== input.current?.selectionEnd) setTyped(undefined);
  };

  const command = commandOf(slice("commands").value ?? [], text.value);
  const hasOptions = completing !== undefined && completing.items.length > 0;
  return (
    <>
      {completing && <Completions completing={completing} />}
      <textarea
        ref={input}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={hasOptions ? LIST_ID : undefined}
        aria-activedescendant={hasOptions ? optionId(completing.selected) : undefined}
        aria-describedby={command?.hint ? "command-hint" : undefined}
        placeholder={placeholder}
        rows={2}
        value={text.value}
        onInput={({ currentTarget }) => {
          setText(currentTarget.value);
          setTyped({ text: currentTarget.value, caret: currentTarget.selectionEnd });
        }}
        onKeyDown={onKeyDown}
        onKeyUp={forgetIfMoved}
        onClick={forgetIfMoved}
        onBlur={() => setTyped(undefined)}
        onPaste={(event) => {
          if (event.clipboardData && attachPasted(event.clipboardData)) event.preventDefault();
        }}
      />
      {command?.hint && (
        <p id="command-hint" class="command-hint muted ellipsis">
          /{command.name} {command.hint}
        </p>
      )}
    </>
  );
}
