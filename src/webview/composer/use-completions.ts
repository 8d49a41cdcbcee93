import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { matchCommands } from "../../core/composer/commands.ts";
import type { Trigger } from "../../core/composer/trigger.ts";
import { send, slice } from "../store.ts";

const MAX_COMMANDS = 50;

interface Completion {
  key: string;
  label: string;
  detail: string;
  icon?: string;
}

export interface Completing {
  kind: Trigger["kind"];
  items: Completion[];
  selected: number;
  searching: boolean;
  accept(index: number): void;
  /** Returns whether the key was the list's. */
  handleKey(key: string): boolean;
}

/** The completions for the word at the caret, if it asks for any. `replace` puts the chosen text in its place. */
export function useCompletions(
  trigger: Trigger | undefined,
  replace: (trigger: Trigger, text: string) => void,
): Completing | undefined {
  const word = trigger && `${trigger.start} ${trigger.kind} ${trigger.query}`;
  const [choice, setChoice] = useState<{ word: string | undefined; key: string | undefined }>();
  const [dismissed, setDismissed] = useState<string>();
  // Enter can be pressed before the answer to the last letter has come.
  const acceptsWhenFound = useRef<string>(undefined);

  const mentionQuery = trigger?.kind === "mention" ? trigger.query : undefined;
  useLayoutEffect(() => {
    if (mentionQuery !== undefined) send({ type: "searchMentions", query: mentionQuery });
  }, [mentionQuery]);
  useEffect(() => setDismissed(undefined), [word]);

  const mentions = slice("mentions").value;
  const isStale = mentionQuery !== undefined && mentions?.query !== mentionQuery;
  const searching = mentionQuery !== undefined && (isStale || mentions?.searching === true);
  const items = trigger ? itemsFor(trigger) : [];
  const isUnanswered = isStale || (searching && items.length === 0);
  const selected =
    choice?.word === word
      ? Math.max(
          0,
          items.findIndex(({ key }) => key === choice?.key),
        )
      : 0;

  const accept = (index: number): void => {
    const item = items[index];
    if (!trigger || !item) return;
    if (trigger.kind === "mention") send({ type: "attachMention", id: item.key });
    replace(trigger, trigger.kind === "mention" ? `@${item.label} ` : `${item.label} `);
  };

  // A passive effect could run after Enter, with the word as it was a letter ago.
  useLayoutEffect(() => {
    if (acceptsWhenFound.current === word && isUnanswered) return;
    if (word && acceptsWhenFound.current === word) accept(0);
    acceptsWhenFound.current = undefined;
  });

  if (!trigger || dismissed === word || (trigger.kind === "command" && items.length === 0)) return undefined;

  const handleKey = (key: string): boolean => {
    if (key === "Escape") {
      setDismissed(word);
    } else if ((key === "ArrowDown" || key === "ArrowUp") && items.length > 0) {
      setChoice({ word, key: items.at((selected + (key === "ArrowUp" ? -1 : 1)) % items.length)?.key });
    } else if (key !== "Enter" && key !== "Tab") {
      return false;
    } else if (isUnanswered && choice?.word !== word) {
      acceptsWhenFound.current = word;
    } else if (items.length === 0 || (key === "Enter" && items[selected]?.label === `/${trigger.query}`)) {
      return false;
    } else {
      accept(selected);
    }
    return true;
  };
  return { kind: trigger.kind, items, selected, searching, accept, handleKey };
}

function itemsFor({ kind, query }: Trigger): Completion[] {
  if (kind === "mention") return (slice("mentions").value?.items ?? []).map((item) => ({ ...item, key: item.id }));
  return matchCommands(slice("commands").value ?? [], query)
    .slice(0, MAX_COMMANDS)
    .map(({ name, hint, description }) => ({
      key: name,
      label: `/${name}`,
      detail: [hint, description.slice(0, 300)].filter(Boolean).join(" · "),
    }));
}
