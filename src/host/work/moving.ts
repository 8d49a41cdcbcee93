import { isDeepStrictEqual } from "node:util";
import { MASK } from "../../base/mask.ts";
import { firstOf } from "../../core/and-more.ts";
import { pasteIn } from "../../core/composer/paste.ts";
import { CONTINUE, FOLLOWS, GO_ON, interruptionNote } from "../../core/continuing/note.ts";
import { unfinishedIn } from "../../core/continuing/unfinished.ts";
import { type Conversation, stepWithoutKeys } from "../../core/history/hand-over.ts";
import { Masker } from "../../core/masker.ts";
import { currentAttempt, isPersonsPrompt } from "../../core/thread/attempts.ts";
import type { Thread } from "../../core/thread/thread.ts";
import { type Draft, newDraft } from "../composer/draft.ts";
import { draftOf } from "../composer/sent-prompts.ts";
import type { OpenSession } from "../features.ts";

const ATTACHMENTS_NAMED = 5;
const HAS_SECRET = `It had a key, which does not go to another agent and is now ${MASK}. Edit it, or send it as it is.`;

/**
 * The prompts that go along when a session is continued. `first` has every unfinished request, verbatim and with its
 * attachments, and then the prompt that is retried. `masker` is given if they go to another agent or account.
 */
export function promptsToMove(
  { thread, features }: OpenSession,
  retried: Draft | undefined,
  masker = new Masker(),
): { first: Draft | undefined; waiting: Draft[] } {
  const unfinished = unfinishedIn(thread.entries);
  const steps = unfinished?.steps.map((step) => ({ ...step, title: stepWithoutKeys(step.title, masker) })) ?? [];
  // A round of `/until` stays, since the loop goes along and runs its check again.
  const requests = unfinished?.requests.filter(isPersonsPrompt) ?? [];
  const drafts = [requests.length > 0 ? draftOf(requests) : [], retried ?? []].flat();
  const isUnasked = drafts.length === 0 && unfinished?.requests.length === 0;
  if (isUnasked) drafts.push(newDraft(CONTINUE));
  const first = drafts.length > 0 && {
    ...newDraft(
      drafts.map(({ text }) => text).join("\n\n"),
      drafts.flatMap(({ attachments }) => attachments),
    ),
    note: unfinished && interruptionNote({ ...unfinished, steps }, isUnasked ? GO_ON : FOLLOWS),
  };
  // Only the source's own turns can be restored to, and what kept a prompt from its agent says nothing of the next.
  const moved = (prompt: Draft): Draft => {
    const text = masker.text(prompt.text);
    const attachments = prompt.attachments.map((each) =>
      pasteIn(each) === undefined ? each : { ...each, source: masker.json(each.source) },
    );
    const hadSecret = [text, ...attachments.map(pasteIn)].some((words) => words?.includes(MASK));
    return { ...prompt, text, attachments, restoreTo: undefined, problem: hadSecret ? HAS_SECRET : undefined };
  };
  return { first: first ? moved(first) : undefined, waiting: features.composer.queue.prompts.map(moved) };
}

/** What the next agent does not get of the conversation, in a sentence or two. Undefined if it gets all. */
export function describeLosses(
  { entries }: Thread,
  { trimmed }: Conversation,
  prompts: readonly Draft[],
): string | undefined {
  const going = prompts.flatMap(({ attachments }) => attachments.map(({ source }) => source));
  // A file on disk is named in the hand-over, and the agent can read it.
  const staying = draftOf(currentAttempt(entries).filter(isPersonsPrompt)).attachments.filter(
    ({ source }) => source.kind === "block" && source.block.type !== "text" && source.block.type !== "link",
  );
  const names = staying.flatMap(({ label, source }) =>
    going.some((each) => isDeepStrictEqual(each, source)) ? [] : label,
  );
  const sentences = [
    trimmed && "The earlier conversation is shortened, the agent's words before yours.",
    names.length > 0 &&
      `These attachments of earlier prompts do not go along: ${firstOf(names, ATTACHMENTS_NAMED).join(", ")}.`,
  ];
  return sentences.filter(Boolean).join(" ") || undefined;
}
