import { logged } from "../../base/log.ts";
import { codeBlock } from "../../core/escaping.ts";
import { fileRule } from "../../core/permissions/suggest.ts";
import { modeOf } from "../../core/thread/controls.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import { blockAttachment } from "../composer/attachments.ts";
import { newDraft } from "../composer/draft.ts";
import type { OpenSession } from "../features.ts";
import { realOrGiven } from "../files/paths.ts";
import { fileAction } from "../permissions/actions.ts";
import type { UndoResult } from "../review/undo.ts";
import { type DeriveParts, derive, restrictLike } from "../work/derive.ts";

export interface EditRequest {
  instruction: string;
  path: string;
  /** From 1. With nothing selected, these are the lines around `cursor`. */
  first: number;
  last: number;
  text: string;
  cursor?: number | undefined;
}

interface Place {
  agentId: string;
  cwd: string;
  additionalDirectories: string[];
}

/** Runs small edits in a session that has no chat. It is used again, with its process, until the person opens it. */
export class EditHere {
  /** For each session, the id and the mode of the one that it was derived from. */
  readonly #sources = new WeakMap<OpenSession, string>();
  /** For each turn, the file that it was to edit. */
  readonly #targets = new Map<string, string>();

  constructor(private readonly parts: DeriveParts) {
    parts.history.sessions.onDidChange((session) => session.visible && mark(session, undefined));
  }

  /** The latest is last. */
  get #chatless(): OpenSession[] {
    const open = this.parts.history.sessions.all().filter((session) => this.isChatless(session));
    return open.sort((a, b) => a.features.recorder.summary.updatedAt - b.features.recorder.summary.updatedAt);
  }

  /** The session of the latest edit, while it has no chat. */
  get session(): OpenSession | undefined {
    return this.#chatless.at(-1);
  }

  /**
   * What a command without a target acts on: the active chat, and the edits that the person sees in their files and has
   * no chat for.
   */
  get inView(): OpenSession[] {
    return [this.parts.history.sessions.active ?? [], this.#chatless].flat();
  }

  /**
   * The edits that have no chat and are not committed, with those that an earlier window made in these folders. No chat's
   * Commit would take them by itself.
   */
  async uncommitted(folders: readonly string[]): Promise<OpenSession[]> {
    const { sessions, store } = this.parts.history;
    for (const { id, cwd, chatless } of await store.index.refresh())
      if (chatless && folders.includes(cwd) && !sessions.get(id))
        await this.#reopen(id).catch(logged("An earlier edit could not be opened"));
    const found: OpenSession[] = [];
    for (const session of this.#chatless) if (await session.features.review.uncommitted.hasAny()) found.push(session);
    return found;
  }

  isChatless({ features, isClosed }: OpenSession): boolean {
    return features.recorder.summary.chatless === true && !isClosed;
  }

  /** Starts the agent, so that it is ready by the time the instruction is typed. The active chat's restrictions hold. */
  async prepare({ agentId, ...place }: Place): Promise<OpenSession> {
    const { id: source, thread } = this.parts.history.sessions.active ?? {};
    const sourceInMode = `${source} ${modeOf(thread?.controls ?? [])?.value}`;
    const known = this.session;
    if (known?.agentId === agentId && known.cwd === place.cwd && this.#sources.get(known) === sourceInMode) {
      if (source !== undefined) await restrictLike(this.parts, known, source);
      void known.tryStart();
      return known;
    }
    void known?.release();
    const session = await derive(this.parts, source, { why: "aside", agentId, place });
    this.#sources.set(session, sourceInMode);
    mark(session, true);
    return session;
  }

  /** Edits of that one file need no permission, unless a rule says so: they are shown in place, to keep or undo. */
  async run(session: OpenSession, request: EditRequest, signal: AbortSignal): Promise<TurnEndEntry> {
    const { rules } = this.parts;
    const prompt = newDraft(request.instruction, [blockAttachment({ type: "text", text: describePlace(request) })]);
    const rule = fileRule(await fileAction("edit", request.path, session));
    this.#targets.set(prompt.id, await realOrGiven(request.path));
    // The place goes in words of ours.
    session.saved.set("keepsTitle", true);
    await rules.add([rule], "session", session);
    return session.features.composer.queue
      .ask(prompt, "person", signal)
      .finally(() => rules.remove({ rule, source: "session" }, session));
  }

  /** Of an edit, this takes back its own file and what its agent reported. A chat may have changed others meanwhile. */
  undoLastTurn({ features: { review } }: OpenSession): Promise<UndoResult> {
    const id = review.turns.lastChanging?.id ?? "";
    const target = this.#targets.get(id);
    return target ? review.undo.turns([id], [target, ...review.turns.reportedIn(id)]) : review.undo.lastTurn();
  }

  /** One with nothing left to commit is closed again, and is not looked at any more. */
  async #reopen(id: string): Promise<void> {
    const { history } = this.parts;
    const session = await history.restore(id);
    await session?.features.review.settled();
    if (!session || (await session.features.review.uncommitted.hasAny()) || session.visible) return;
    mark(session, undefined);
    await history.sessions.close(session);
  }
}

function mark({ features }: OpenSession, chatless: true | undefined): void {
  features.recorder.describe({ chatless });
}

function describePlace({ path, first, last, text, cursor }: EditRequest): string {
  const lines = `lines ${first} to ${last}`;
  const where =
    cursor === undefined ? `I selected this, in ${lines}` : `My cursor is on line ${cursor}. These are ${lines}`;
  return `\n\nDo that by editing ${path}, and no other file. Run no commands, and answer in one sentence. ${where}:\n${codeBlock(text)}`;
}
