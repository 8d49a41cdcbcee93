import { randomUUID } from "node:crypto";
import type { Attachment, PromptAccepts } from "../../core/composer/attachment.ts";
import { asPrompt, ourCommandIn } from "../../core/composer/commands.ts";
import { pasteIn } from "../../core/composer/paste.ts";
import { messageOf } from "../../core/errors.ts";
import { isPersonsPrompt, isPrompt, leftTurns } from "../../core/thread/attempts.ts";
import { isInside } from "../../platform/real-path.ts";
import type { Session } from "../sessions/session.ts";
import { inFolderOf } from "../worktrees/attachments.ts";
import { toChips } from "./chips.ts";
import { type Attached, attachmentsInUse, attachTo, type Draft, isBlank, newDraft } from "./draft.ts";
import type { OurCommand, OurCommands } from "./our-commands.ts";
import { type ContentServices, prepareContent } from "./prepare.ts";
import { PromptQueue } from "./queue.ts";
import type { Outgoing, Prepare } from "./queue-entry.ts";
import { draftOf, publishEarlierPrompts } from "./sent-prompts.ts";

const SHOW_PROGRESS_AFTER_MS = 200;
const IS_EDITING = "Send or cancel the prompt that you are editing first.";

/** What a composer needs from the editor and from other features. */
export interface ComposerServices extends ContentServices {
  /** Saves the dirty files that `isWanted` picks, and resolves to a note if some are left unsaved. */
  saveFiles(isWanted: (path: string) => boolean): Promise<string | undefined>;
  /** Goes back to before this turn. False if cancelled. */
  rewind(turnId: string): Promise<boolean>;
  commands: OurCommands;
  /** What the person's commands that still run have printed, for the prompt that they send now. */
  unfinishedOutput(): Attachment[];
}

/** A queued or sent prompt that has taken the draft's place in the composer for now. */
interface Edit {
  queuedId?: string | undefined;
  turnId?: string | undefined;
  draft: Draft;
}

interface Submission {
  id: string;
  text: string;
  now?: boolean;
  rewinds?: boolean;
}

export type Gather = () => Attachment | Attachment[] | PromiseLike<Attachment | Attachment[]>;

/** One session's draft and queue. The page only shows them, so they outlive it. */
export class Composer {
  readonly queue: PromptQueue;
  #draft: Draft;
  #edit: Edit | undefined;
  #accepts: PromptAccepts | undefined;
  readonly #recall: ReturnType<typeof publishEarlierPrompts>;
  readonly #gathering = new Map<Promise<void>, Draft>();
  /** What a queued prompt waits for: files being saved, and attachments still being gathered. */
  readonly #ready = new WeakMap<Draft, Promise<unknown>>();

  constructor(
    private readonly session: Session,
    private readonly services: ComposerServices,
  ) {
    const { saved } = session;
    const edited = saved.get("edited");
    const editedDraft = { ...newDraft(saved.get("editText")), attachments: saved.get("editAttachments") ?? [] };
    this.#draft = { ...newDraft(saved.get("draftText")), attachments: saved.get("draftAttachments") ?? [] };
    this.queue = new PromptQueue(session, (outgoing, signal) => this.#prepare(outgoing, signal));
    this.#setEdit(edited && { ...edited, draft: editedDraft });
    this.#recall = publishEarlierPrompts(session);
    session.onDidChange(() => {
      const accepts = session.connection?.info.accepts ?? this.#accepts;
      if (accepts === this.#accepts) return;
      this.#accepts = accepts;
      this.#publish();
    });
  }

  get #shown(): Draft {
    return this.#edit?.draft ?? this.#draft;
  }

  setText(id: string, text: string): void {
    const draft = [this.#draft, this.#edit?.draft].find((each) => each?.id === id);
    if (!draft) return;
    draft.text = text;
    this.#publishText();
  }

  attachment(id: string): Attachment | undefined {
    return this.#shown.attachments.find((attachment) => attachment.id === id);
  }

  /** Adds to what the composer shows, even if that is sent meanwhile. A failure becomes a note. */
  async attach(gather: Gather, mention?: string): Promise<void> {
    const draft = this.#shown;
    const work = (async () => {
      for (const attachment of [await gather()].flat())
        attachTo(draft, inFolderOf(this.session.cwd, attachment), mention);
    })();
    this.#gathering.set(work, draft);
    const slow = setTimeout(() => this.session.view.set("attaching", true), SHOW_PROGRESS_AFTER_MS);
    await work.catch((error) => draft === this.#shown && this.note(messageOf(error)));
    clearTimeout(slow);
    this.#gathering.delete(work);
    if (this.#gathering.size === 0) this.session.view.set("attaching", undefined);
    this.queue.refresh();
    this.#publish();
  }

  /** Adds to the next new prompt, even while an earlier one is being edited. */
  attachToNext(attachment: Attachment): void {
    try {
      attachTo(this.#draft, attachment);
    } catch (error) {
      this.note(messageOf(error));
    }
    this.#publish();
  }

  /** Puts a long paste at the end of the text, in place of its chip. */
  unfold(id: string): void {
    const [draft, attachment] = [this.#shown, this.attachment(id)];
    const pasted = attachment && pasteIn(attachment);
    if (pasted === undefined) return;
    draft.text = draft.text ? `${draft.text}\n${pasted}` : asPrompt(pasted);
    draft.id = randomUUID();
    this.detach(id);
  }

  /** Puts a command of ours on a line above what is typed, for the person to read and send. */
  beginWith(name: string, argument: string): void {
    const draft = this.#draft;
    if (this.#edit) this.note(IS_EDITING);
    if (this.#edit || draft.text.startsWith(`${name} `)) return;
    draft.text = `${name} ${argument}${argument || draft.text ? "\n" : ""}${draft.text}`;
    draft.id = randomUUID();
    this.#publishText();
  }

  detach(id: string): void {
    this.#shown.attachments = this.#shown.attachments.filter((attachment) => attachment.id !== id);
    this.#publish();
  }

  note(text: string | undefined): void {
    this.session.view.set("composerNote", text);
  }

  /** Returns the id that the prompt has in the queue, unless there was nothing to send. */
  submit({ id, text, now, rewinds }: Submission): string | undefined {
    const edit = this.#edit?.draft.id === id ? this.#edit : undefined;
    const prompt = edit?.draft ?? this.#draft;
    if (prompt.id !== id) return undefined;
    prompt.text = text;
    prompt.attachments = attachmentsInUse(prompt);
    if (isBlank(prompt) && this.#gatheringFor(prompt).length === 0) return undefined;

    // The page has already emptied its text box, and may be typing under the same id again.
    if (!edit) this.#draft = { ...newDraft(), id };
    prompt.id = randomUUID();
    // The text of an edit may be an agent's, a file's or ours.
    const typed = edit ? asPrompt(text) : text;
    const ours = ourCommandIn(this.session.thread.commands, typed);
    if (ours) {
      prompt.text = typed;
      this.#recall(typed);
      void this.#runOurs(this.services.commands[ours.name], prompt, ours.rest);
      this.#setEdit(edit ? undefined : this.#edit);
      return undefined;
    }
    if (!edit && !text.startsWith("/"))
      prompt.attachments = [...prompt.attachments, ...newDraft("", this.services.unfinishedOutput()).attachments];
    if (rewinds) prompt.restoreTo = edit?.turnId;
    this.send(prompt, edit?.queuedId);
    this.#setEdit(edit ? undefined : this.#edit);
    if (now || prompt.restoreTo) this.queue.sendNow(prompt.id);
    return prompt.id;
  }

  /** Sends or queues a prompt without touching the draft. Files are saved now, and not again when it leaves. */
  send(prompt: Draft, inPlaceOf?: string): void {
    this.note(undefined);
    const ready = Promise.all([this.saveFiles(), ...this.#gatheringFor(prompt)]);
    // Its failure is reported when the prompt's turn comes.
    ready.catch(() => {});
    this.#ready.set(prompt, ready);
    if (inPlaceOf && this.queue.find(inPlaceOf)) this.queue.replace(inPlaceOf, prompt);
    else this.queue.add(prompt);
  }

  /** Saves the dirty files in the session's folders. Those that are left unsaved get a note. */
  async saveFiles(): Promise<void> {
    const isOurs = (path: string): boolean => this.session.folders.some((folder) => isInside(path, folder));
    const note = await this.services.saveFiles(isOurs).catch(messageOf);
    if (note) this.note(note);
  }

  editQueued(queuedId: string): void {
    const prompt = this.queue.find(queuedId);
    if (prompt) this.#beginEdit({ queuedId, draft: { ...prompt, id: randomUUID(), problem: undefined } });
  }

  editSent(index: number): void {
    const entry = this.session.thread.entries[index];
    if (!isPersonsPrompt(entry)) return;
    const isLeft = leftTurns(this.session.thread.entries).has(entry.turnId ?? "");
    this.#beginEdit({ turnId: isLeft ? undefined : entry.turnId, draft: draftOf([entry]) });
  }

  /** After a rewind, its prompt takes the draft's place. What was typed in an edit before it waits in the queue. */
  takeBack(prompt: Draft | undefined): void {
    const edit = this.#edit;
    const wasSent = ({ text }: Draft): boolean =>
      this.session.thread.entries.some((entry) => isPrompt(entry) && draftOf([entry]).text === text);
    const isTyped = edit !== undefined && !isBlank(edit.draft) && !wasSent(edit.draft);
    if (isTyped && !prompt) return;
    if (isTyped) this.queue.park(edit.draft, edit.queuedId);
    this.#setEdit(prompt && { draft: prompt });
  }

  cancelEdit(): void {
    this.note(undefined);
    this.#setEdit(undefined);
  }

  #gatheringFor(prompt: Draft): Promise<void>[] {
    return [...this.#gathering].flatMap(([work, draft]) => (draft === prompt ? [work] : []));
  }

  async #runOurs({ run, leaves }: OurCommand, prompt: Draft, rest: string): Promise<void> {
    this.note(undefined);
    const gathering = this.#gatheringFor(prompt);
    if (gathering.length > 0) await Promise.allSettled(gathering);
    const left = prompt.attachments.filter((each) => !each.mention && leaves?.(each));
    this.#draft.attachments = [...left, ...this.#draft.attachments];
    this.#publish();
    await run({ ...prompt, text: rest }, prompt.text).catch((error) => {
      const attachments = [...new Set([...prompt.attachments, ...this.#draft.attachments])];
      // Joined to what has been typed since, it would be another command.
      if (this.#draft.text) this.takeBack(prompt);
      else this.#draft = { ...prompt, attachments };
      this.#publish();
      this.note(messageOf(error));
    });
  }

  #beginEdit(edit: Edit): void {
    if (this.#edit) this.note(IS_EDITING);
    else this.#setEdit(edit);
  }

  #setEdit(edit: Edit | undefined): void {
    this.#edit = edit;
    this.session.saved.set("edited", edit && { queuedId: edit.queuedId, turnId: edit.turnId });
    this.queue.hold(edit?.queuedId);
    this.#publish();
  }

  async #prepare(outgoing: Outgoing, signal: AbortSignal): ReturnType<Prepare> {
    const { prompt } = outgoing;
    const { session, services } = this;
    const { restoreTo } = prompt;
    const ready = this.#ready.get(prompt);
    // Each is tried once: after a failure, Send sends the prompt as it is.
    this.#ready.delete(prompt);
    prompt.restoreTo = undefined;
    await ready;
    signal.throwIfAborted();
    if (isBlank(prompt)) throw new Error("It is empty.");
    if (restoreTo) this.queue.pause();
    if (restoreTo && !(await services.rewind(restoreTo)))
      throw new Error("The rewind was cancelled. Send sends it without one.");
    const { expanded, ...prepared } = await prepareContent(session, services, outgoing, signal);
    if (expanded) this.#recall(asPrompt(prompt.text), prompt.id);
    return prepared;
  }

  #publish(): void {
    const { saved } = this.session;
    const some = (draft: Draft | undefined): Attached[] | undefined =>
      draft?.attachments.length ? draft.attachments : undefined;
    saved.set("draftAttachments", some(this.#draft));
    saved.set("editAttachments", some(this.#edit?.draft));
    this.#publishText();
  }

  /** The texts are saved apart from the attachments, so that a keystroke does not write a pasted image again. */
  #publishText(): void {
    const { saved, view } = this.session;
    const edit = this.#edit;
    saved.set("draftText", this.#draft.text || undefined);
    saved.set("editText", edit?.draft.text || undefined);
    const { id, text } = this.#shown;
    const editing = edit && (edit.queuedId ? "queued" : "sent");
    view.set("draft", { id, text, editing, turnId: edit?.turnId });
    view.set("chips", toChips(attachmentsInUse(this.#shown), this.#accepts));
  }
}
