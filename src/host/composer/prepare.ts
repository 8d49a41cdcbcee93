import { abortable } from "../../core/abort.ts";
import type { PromptAccepts } from "../../core/composer/attachment.ts";
import { commandOf } from "../../core/composer/commands.ts";
import type { Content } from "../../core/content.ts";
import { isStrictEnough } from "../../core/controls/starting-mode.ts";
import type { Prompt } from "../../core/thread/events.ts";
import type { LiveSession } from "../sessions/services.ts";
import type { Session } from "../sessions/session.ts";
import { toBlocks, type UnsavedText } from "./blocks.ts";
import type { Outgoing } from "./queue-entry.ts";

const TEXT_ONLY: PromptAccepts = { image: false, audio: false, embeddedContext: false };

export interface ContentServices {
  unsavedText: UnsavedText;
  /** Resolves when no terminal has the session. */
  whenHere(signal: AbortSignal): Promise<void>;
  /** The text of the prompt file that a prompt names, if it names one. */
  expand(text: string, agentReady: () => Promise<unknown>): Promise<string | undefined>;
  /** The comments that wait for a prompt, as its last block. */
  comments(): Promise<{ block: Content; ids: string[] } | undefined>;
  /** Asks whether a feature's prompt may go, although the agent may be less restricted than its source. */
  confirmMode(reason: string): Promise<boolean>;
}

/** Makes a prompt's blocks, for the agent as it is now. Rejects, with the reason, if the prompt cannot go. */
export async function prepareContent(
  session: Session,
  services: ContentServices,
  { prompt, purpose, asker }: Outgoing,
  signal: AbortSignal,
): Promise<Pick<Prompt, "content" | "comments"> & { expanded: boolean }> {
  const ready = (): Promise<LiveSession> => (asker ? abortable(session.start(), signal) : session.whenReady(signal));
  if (!asker) await services.whenHere(signal);
  const isPersons = purpose === "person" && !asker;
  const ofFile = isPersons ? await services.expand(prompt.text, ready) : undefined;
  const [text, expanded] = [ofFile ?? prompt.text, ofFile !== undefined];
  const needsAgent = prompt.attachments.length > 0 || session.saved.get("startingMode");
  const accepts = needsAgent ? (await ready()).connection.info.accepts : TEXT_ONLY;
  await checkMode(session, services, Boolean(asker));
  // An agent would take comments for a command's arguments.
  const isCommand = commandOf(session.thread.commands, `${text} `) !== undefined;
  const comments = isPersons && !isCommand ? await services.comments() : undefined;
  const content = await toBlocks({ ...prompt, text }, accepts, services.unsavedText, comments?.block);
  return comments ? { content, comments: comments.ids, expanded } : { content, expanded };
}

/** A derived session sends nothing in a mode that may ask less than its source's did, until the person has been told. */
async function checkMode(
  { saved, thread, agentName }: Session,
  services: ContentServices,
  isAwaited: boolean,
): Promise<void> {
  const wanted = saved.get("startingMode");
  if (wanted && !wanted.isTold && !isStrictEnough(thread.controls, wanted)) {
    const reason = `${agentName} may do things unasked that ${wanted.source} did not.`;
    if (!isAwaited) {
      // The prompt waits in the queue with the reason, and sending it from there is the person's answer.
      saved.set("startingMode", { ...wanted, isTold: true });
      throw new Error(`${reason} Choose its mode, or send this as it is.`);
    }
    if (!(await services.confirmMode(reason))) throw new Error(`Nothing was sent. ${reason}`);
  }
  saved.set("startingMode", undefined);
}
