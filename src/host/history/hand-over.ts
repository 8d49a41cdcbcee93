import { abortable } from "../../core/abort.ts";
import { type Conversation, conversationOf, handOverText } from "../../core/history/hand-over.ts";
import type { Masker } from "../../core/masker.ts";
import type { Session } from "../sessions/session.ts";

const REMEMBERED_FILES = 1000;

/** Has the next prompt take the session's conversation along, after the one that it goes on from. */
export function handOver({ saved }: Session, inherited: Conversation): void {
  saved.set("inherited", inherited);
  saved.set("needsHandOver", true);
}

/** The session's conversation, after any that it inherited, without the turn that is being sent. */
export function conversationSoFar({ thread, turn, saved }: Session, masker: Masker): Conversation {
  const first = thread.entries[thread.turnStart];
  const isSending = first?.type === "message" && turn?.phase === "preparing" && first.turnId === turn.id;
  const entries = isSending ? thread.entries.slice(0, thread.turnStart) : thread.entries;
  return conversationOf(entries, masker, backgroundOf(saved.all()));
}

/** What a session's transcript does not tell: the conversation that it was handed, and files changed unreported. */
export function backgroundOf(saved: Readonly<Record<string, unknown>>): Conversation {
  const { parts = [], files = [], trimmed = false } = (saved.inherited ?? {}) as Partial<Conversation>;
  return { parts, files: [...files, ...((saved.changedFiles ?? []) as string[])], trimmed };
}

/** The list to review forgets a file once it is kept, and is gone when the session closes. */
function rememberChangedFiles({ saved, view }: Session): void {
  const known = (saved.get("changedFiles") ?? []) as string[];
  const all = new Set([...known, ...(view.get("review")?.files ?? []).map(({ path }) => path)]);
  if (all.size > known.length) saved.set("changedFiles", [...all].slice(-REMEMBERED_FILES));
}

export function dropHandOver({ saved }: Session): void {
  saved.set("needsHandOver", undefined);
  saved.set("inherited", undefined);
}

/** While a session's `needsHandOver` is set, its conversation goes with each prompt, until the agent has taken one. */
export function attachHandOver(session: Session, masker: Masker): void {
  const { saved, view } = session;
  const isDue = (): boolean => saved.get("needsHandOver") === true;
  const publish = (): void => {
    const conversation = isDue() && !session.turn ? conversationSoFar(session, masker) : undefined;
    const shown = conversation?.parts.length ? conversation : undefined;
    view.set("handOver", shown && { characters: handOverText(shown).length, trimmed: shown.trimmed });
  };
  let { turn } = session;
  session.onDidChange(() => {
    if (session.agentSessionId) saved.set("needsHandOver", undefined);
    if (turn === session.turn) return;
    turn = session.turn;
    publish();
  });
  saved.onDidChange((key) => key === "needsHandOver" && publish());
  view.onDidChange((key) => key === "review" && rememberChangedFiles(session));
  session.onDidReplaceThread(publish);
  publish();

  session.beforePrompt(async ({ context, signal }) => {
    if (!isDue()) return;
    // A fork that is still opening may yet bring its own context.
    await abortable(session.start(), signal).catch(() => {});
    const conversation = conversationSoFar(session, masker);
    if (!isDue() || !session.live || conversation.parts.length === 0) return;
    context.push({ type: "text", text: handOverText(conversation) });
    session.record({
      type: "notice",
      severity: "quiet",
      title: `${session.agentName} was given the conversation so far.`,
    });
  });
}
