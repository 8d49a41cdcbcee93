import { logged } from "../base/log.ts";
import { Emitter } from "../core/emitter.ts";
import { isConfined } from "../platform/confined.ts";
import { readingFeatures } from "./aside/reading.ts";
import { Comments } from "./comments/comments.ts";
import { EditHere } from "./edit-here/edit-here.ts";
import { proposalsOf } from "./edits/proposal.ts";
import { buildFeatures, type OpenSession, type OpenSessions, type Shared } from "./features.ts";
import { Attention } from "./history/attention.ts";
import { History } from "./history/history.ts";
import { Guard } from "./permissions/guard.ts";
import { PermissionRequests } from "./permissions/requests.ts";
import type { RuleBook } from "./permissions/rule-book.ts";
import type { Launcher } from "./sessions/services.ts";
import { Session } from "./sessions/session.ts";
import { Sessions } from "./sessions/sessions.ts";
import { derive, deriveReader } from "./work/derive.ts";
import type { Work } from "./work/work.ts";
import { checkWorktree } from "./worktrees/session-worktree.ts";
import { suggestWorktrees } from "./worktrees/suggest.ts";

/** The parts that stand on the editor's settings, storage or dialogs. Tests give their own. */
export interface HostParts
  extends Omit<Shared, "requests" | "guard" | "commentsOf" | "clear" | "deriveAside">,
    Omit<Launcher, "agentName" | "familyOf" | "launch"> {
  rules: RuleBook;
}

export interface Host {
  sessions: OpenSessions;
  history: History;
  attention: Attention;
  requests: PermissionRequests;
  editHere: EditHere;
  /** `/clear` has opened a session in the place of another. */
  onDidClear: Emitter<[cleared: OpenSession, next: OpenSession]>["on"];
  /** As the window closes. */
  shutDown(): Promise<void>;
}

/** All of one window that needs no editor. */
export function createHost(parts: HostParts): Host {
  const { catalog, masker, store, reviews, rules, relays } = parts;
  const requests = new PermissionRequests(rules, async ({ cwd }, tool) =>
    (await proposalsOf(tool, cwd, reviews.documents)).map(({ edit }) => edit),
  );
  const comments = new WeakMap<Work, Comments>();
  const cleared = new Emitter<[OpenSession, OpenSession]>();
  const shared: Shared = {
    ...parts,
    requests,
    guard: new Guard(rules, requests),
    commentsOf: (work) => {
      const shared = comments.get(work) ?? new Comments(work, reviews.documents);
      comments.set(work, shared);
      return shared;
    },
    clear: async ({ id }, prompt) => {
      const next = await derive({ history, rules, catalog }, id, { why: "clear", prompt });
      const session = sessions.get(id);
      if (session) cleared.emit(session, next);
    },
    // It is never stored, so it has no use for a relay.
    deriveAside: async ({ id }) =>
      new Session(await deriveReader({ history, rules, catalog }, id), { ...launcher, relays: undefined }, (aside) =>
        readingFeatures(aside, parts),
      ),
  };
  const launcher: Launcher = {
    ...parts,
    agentName: (agentId) => catalog.find(agentId)?.name ?? agentId,
    familyOf: (agentId) => catalog.familyOf(agentId),
    launch: async (agentId, cwd) => {
      checkWorktree(cwd);
      return catalog.resolve(agentId, cwd);
    },
  };
  const sessions: OpenSessions = new Sessions(launcher, (session, { stored }) =>
    buildFeatures(session, stored, shared),
  );
  suggestWorktrees(sessions);
  // For a new chat on screen, the editor starts the relay once the page runs. Here that would slow the page.
  sessions.onDidAdd((session) =>
    queueMicrotask(() => (session.visible && session.isUnused) || relays?.prepare(isConfined(session.cwd))),
  );
  const history: History = new History(sessions, store, masker, relays);
  store.onDidDelete((id) => void relays?.endOf(id).catch(logged("A deleted session's agent could not be ended")));
  store.onDidDeleteWork((id) => void reviews.delete(id).catch(logged("A session's checkpoints could not be deleted")));
  return {
    sessions,
    history,
    attention: new Attention(sessions),
    requests,
    editHere: new EditHere({ history, rules, catalog }),
    onDidClear: cleared.on,
    // Time is short, so what is waiting is written at once, and again when the turns have ended.
    shutDown: async () => {
      await Promise.all([history.flush(), sessions.shutDown()]);
      await relays?.close();
    },
  };
}
