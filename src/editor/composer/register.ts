import type * as vscode from "vscode";
import { blockAttachment, pastedAttachment } from "../../host/composer/attachments.ts";
import { Composer, type ComposerServices } from "../../host/composer/composer.ts";
import type { SessionServices } from "../../host/sessions/services.ts";
import type { Session } from "../../host/sessions/session.ts";
import type { Sessions } from "../../host/sessions/sessions.ts";
import type { AgentServices } from "../agents/services.ts";
import type { Chats } from "../chat/chats.ts";
import type { Intents } from "../chat/intents.ts";
import { registerContext } from "../context/register.ts";
import { registerFollow } from "../follow/register.ts";
import type { HistoryFeature } from "../history/register.ts";
import { registerMcp } from "../mcp/register.ts";
import type { ReviewFeature } from "../review/register.ts";
import type { Snapshots } from "../transcript/snapshots.ts";
import { openAttachment } from "./open-attachment.ts";
import { saveFiles, unsavedText } from "./unsaved-files.ts";

interface Parts extends AgentServices {
  context: vscode.ExtensionContext;
  sessions: Sessions;
  intents: Intents;
  chats: Chats;
  snapshots: Snapshots;
  history: Pick<HistoryFeature, "earlier">;
  review: Pick<ReviewFeature, "restoreTo" | "diskIsNewer">;
}

export function registerComposer(parts: Parts): Pick<SessionServices, "mcpServers"> {
  const { context, sessions, intents, history, review } = parts;
  const services: ComposerServices = {
    saveFiles: (isWanted) => saveFiles(isWanted, (document) => review.diskIsNewer(document)),
    unsavedText,
    restoreFiles: (session, turnId) => review.restoreTo(session, turnId),
  };
  const composers = new WeakMap<Session, Composer>();
  const composerOf = (session: Session): Composer => composers.get(session) as Composer;
  const added = sessions.onDidAdd((session) => composers.set(session, new Composer(session, services)));
  context.subscriptions.push(added);

  intents.handle({
    draft: ({ id, text }, session) => composerOf(session).setText(id, text),
    submit: (intent, session) => composerOf(session).submit(intent),
    editPrompt: ({ entry }, session) => composerOf(session).editSent(entry),
    cancelEdit: (_, session) => composerOf(session).cancelEdit(),
    dismissComposerNote: (_, session) => composerOf(session).note(undefined),
    useSuggestion: ({ index }, session) =>
      composerOf(session).attach(() =>
        (session.thread.suggestions[index] ?? []).filter(({ type }) => type !== "text").map(blockAttachment),
      ),
    editQueued: ({ id }, session) => composerOf(session).editQueued(id),
    removeQueued: ({ id }, session) => composerOf(session).queue.remove(id),
    moveQueued: ({ id, to }, session) => composerOf(session).queue.move(id, to),
    sendQueued: ({ id }, session) => composerOf(session).queue.sendNow(id),
    resumeQueue: (_, session) => composerOf(session).queue.resume(),
    attachData: (file, session) =>
      composerOf(session).attach(() => ({ ...pastedAttachment(file), thumbnail: file.thumbnail })),
    removeAttachment: ({ id }, session) => composerOf(session).detach(id),
    openAttachment: ({ id }, session) => {
      const attachment = composerOf(session).attachment(id);
      return attachment && openAttachment(attachment, parts.snapshots);
    },
  });
  registerContext({ ...parts, composerOf, earlier: history.earlier });
  registerFollow(parts);
  return registerMcp(parts);
}
