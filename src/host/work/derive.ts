import { randomUUID } from "node:crypto";
import { logged } from "../../base/log.ts";
import { unfinishedIn } from "../../core/continuing/unfinished.ts";
import { modeToPassOn, type StartingMode } from "../../core/controls/starting-mode.ts";
import { type Summary, titleOf, workIdOf } from "../../core/history/summary.ts";
import type { Rule } from "../../core/permissions/rule.ts";
import { currentAttempt, turnIdsOf } from "../../core/thread/attempts.ts";
import { type ControlValue, modeOf } from "../../core/thread/controls.ts";
import type { Thread } from "../../core/thread/thread.ts";
import { movedLoop } from "../../core/until/loop.ts";
import { isConfined } from "../../platform/confined.ts";
import type { AgentCatalog } from "../agents/catalog.ts";
import type { Draft } from "../composer/draft.ts";
import type { OpenSession } from "../features.ts";
import { deleteSession } from "../history/actions.ts";
import type { History } from "../history/history.ts";
import type { RuleBook } from "../permissions/rule-book.ts";
import { type Saved, savedKeys } from "../sessions/saved.ts";
import type { SessionInit } from "../sessions/session.ts";
import { valuesOf } from "../sessions/starting-controls.ts";
import { describeLosses, promptsToMove } from "./moving.ts";
import { Work } from "./work.ts";

export interface DeriveParts {
  history: History;
  rules: RuleBook;
  catalog: Pick<AgentCatalog, "familyOf">;
}

/**
 * `continue` and `retry` share the source's work, and take its conversation and its prompts along. The others begin a
 * work of their own: a `fork` with a copy of the conversation, and the rest with none.
 */
export type Why = "fork" | "continue" | "retry" | "clear" | "review" | "aside" | "compare" | "unattended";

export interface Derivation {
  why: Why;
  /** These are the source's, unless they are given. */
  agentId?: string | undefined;
  place?: Pick<Summary, "cwd" | "additionalDirectories"> | undefined;
  id?: string | undefined;
  name?: string | undefined;
  /** Controls to set for this session alone. */
  values?: Record<string, ControlValue> | undefined;
  /** For `retry`, the prompt to send. For `clear`, what is left in the composer. */
  prompt?: Draft | undefined;
}

type MaybeSaved = { [Key in keyof Saved]?: Saved[Key] | undefined };

interface Source {
  summary: Summary;
  thread: Thread;
  saved: Partial<Saved>;
  rules: readonly unknown[];
}

/** All that makes the new session no less restricted than its source. */
interface Inheritance {
  rules: Rule[];
  saved: MaybeSaved;
}

const TO_DO: Partial<Record<Why, StartingMode["toDo"]>> = { review: "read", aside: "edit", unattended: "edit" };

/**
 * The one way to make a session from another, which may be closed or, unless its work is to be shared, open in another
 * window. Only Edit Here and Compare can do without a source, and then give the agent and the place.
 */
export async function derive(parts: DeriveParts, sourceId: string | undefined, how: Derivation): Promise<OpenSession> {
  const { history } = parts;
  const session =
    sourceId !== undefined && (how.why === "continue" || how.why === "retry")
      ? await withOpen(history, sourceId, (source) => share(parts, source, how))
      : await copy(parts, sourceId === undefined ? undefined : await read(history, sourceId), how);
  // An agent forks as it starts, and a fork may be rewound first.
  if (how.why !== "fork") void session.tryStart();
  return session;
}

/** The makings of a session that only reads, for a side question. No window lists it, and it is never stored. */
export async function deriveReader(parts: DeriveParts, sourceId: string): Promise<SessionInit> {
  const source = await read(parts.history, sourceId);
  const { agentId, cwd, additionalDirectories } = source.summary;
  const { rules, saved } = inherit(parts, source, agentId, { why: "review" });
  const id = randomUUID();
  return { id, agentId, cwd, additionalDirectories, work: new Work(id, { rules }), saved: defined(saved) };
}

/** Gives a session that is used again the restrictions that its source has gained since. */
export async function restrictLike(parts: DeriveParts, session: OpenSession, sourceId: string): Promise<void> {
  const { rules } = inherit(parts, await read(parts.history, sourceId), session.agentId, { why: "aside" });
  await parts.rules.add(rules, "session", session);
}

async function read(history: History, id: string): Promise<Source> {
  const [summary, thread] = [await history.summaryOf(id), await history.threadOf(id)];
  const { saved, work } = await history.savedOf(id);
  return { summary, thread, saved, rules: work.rules ?? [] };
}

function inherit(
  { rules, catalog }: DeriveParts,
  source: Source | undefined,
  agentId: string,
  how: Derivation,
): Inheritance {
  const toDo = TO_DO[how.why];
  if (!source)
    return {
      rules: [],
      saved: { startingValues: how.values, startingMode: toDo && { least: "nothing", source: "", toDo } },
    };
  const { summary, thread, saved } = source;
  const agentOf = (id: string): { agentId: string; family: string } => ({ agentId: id, family: catalog.familyOf(id) });
  const [from, to] = [agentOf(summary.agentId), agentOf(agentId)];
  // One whose agent has not started, or that has not been held to its mode yet, passes on what it was given.
  const had = saved.startingMode ?? modeToPassOn(summary.agentName, thread.controls);
  // What an agent may do unasked in the sandbox, it may not do outside.
  const isLetOut = isConfined(summary.cwd) && !isConfined(how.place?.cwd ?? summary.cwd);
  const mode: StartingMode = isLetOut && had.least !== "readOnly" ? { least: "asks", source: had.source } : had;
  const others = thread.controls.filter((control) => control !== modeOf(thread.controls));
  const isSame = from.family === to.family;
  return {
    rules: rules.restrictionsOf(from, source.rules, to),
    saved: {
      startingMode: { ...mode, value: isSame ? mode.value : undefined, toDo, isTold: undefined },
      startingValues: { ...(isSame && { ...saved.startingValues, ...valuesOf(others) }), ...how.values },
    },
  };
}

async function copy(parts: DeriveParts, source: Source | undefined, how: Derivation): Promise<OpenSession> {
  const { id = randomUUID(), agentId = source?.summary.agentId, place = source?.summary, name, prompt } = how;
  if (!agentId || !place) throw new Error("A session without a source needs an agent and a folder.");
  const { rules, saved } = inherit(parts, source, agentId, how);
  const work = new Work(id, rules.length > 0 ? { rules } : {});
  if (source && how.why === "fork") return fork(parts.history, source, work, saved);
  const draft = {
    draftText: prompt?.text || undefined,
    draftAttachments: prompt?.attachments.length ? prompt.attachments : undefined,
  };
  const { cwd, additionalDirectories } = place;
  const session = parts.history.sessions.add({
    id,
    agentId,
    cwd,
    additionalDirectories,
    work,
    saved: defined({ ...saved, ...draft }),
  });
  session.saved.set("name", name);
  // A chat that was never stored is made anew after a reload, which would be without its restrictions.
  if (how.why === "clear") await session.features.recorder.commit();
  return session;
}

/** Its agent forks its own context if it can, and else gets a hand-over. */
async function fork(history: History, source: Source, work: Work, inherited: MaybeSaved): Promise<OpenSession> {
  const { id, agentSessionId, pinned, chatless, unread, ending, failed, unreviewed, workId, ...shared } =
    source.summary;
  const open = history.sessions.get(id);
  if (open?.turn || open?.ownWork) open.work.check("fork");
  if ((await history.conversationOf(id)).parts.length === 0) throw new Error("This session has nothing to fork yet.");
  await history.flush();
  const forked = savedKeys((fate) => fate.derive === "forked").map((key) => [key, source.saved[key]]);
  const saved = {
    ...Object.fromEntries(forked),
    ...inherited,
    cameFrom: workIdOf(source.summary),
    needsHandOver: true,
  };
  const summary = { ...shared, id: work.id, name: `${titleOf(source.summary)} (fork)`, updatedAt: Date.now() };
  await history.store.copy(id, summary, defined(saved), work);
  const session = await history.restore(summary.id, { forkOf: agentSessionId });
  if (!session) throw new Error("The copy was deleted before it could be opened.");
  return session;
}

/**
 * The prompts have moved from the moment at which the new session is stored. The source notes beforehand where they go,
 * so that after a kill it can tell whether they are still its own.
 */
async function share(parts: DeriveParts, from: OpenSession, how: Derivation): Promise<OpenSession> {
  const { history, rules } = parts;
  const { work, cwd, additionalDirectories, features } = from;
  const { queue } = features.composer;
  const [id, agentId] = [randomUUID(), how.agentId ?? from.agentId];
  const wasSending = queue.isSending || from.turn !== undefined;
  const resumesQueue = !queue.isPaused || from.saved.get("resumesQueue");
  const loop = how.why === "continue" ? from.saved.get("until.v1") : undefined;
  // A prompt that only waits for its agent to start goes back to the queue, and along.
  if (wasSending && !from.live) await from.stop();

  return work.exclusive("continue", async () => {
    const source = await read(history, from.id);
    const conversation = await history.conversationOf(from.id);
    const { first, waiting } = promptsToMove(from, how.prompt, agentId === from.agentId ? undefined : history.masker);
    const prompts = [...(first ? [first] : []), ...waiting];
    if (conversation.parts.length + prompts.length === 0)
      throw new Error("This session has no conversation to go on with yet.");
    const inheritance = inherit(parts, source, agentId, how);
    await rules.add(inheritance.rules, "session", from);
    work.saved.set("sessions", [...(work.saved.get("sessions") ?? [from.id]), id]);
    const requests = unfinishedIn(from.thread.entries)?.requests.flatMap((request) => request.id ?? []) ?? [];
    work.saved.set("handedOn", { to: id, requests });
    from.saved.set("movingTo", { session: id, prompts: waiting.map((prompt) => prompt.id) });
    const saved = defined({
      ...inheritance.saved,
      queue: prompts.length > 0 ? prompts : undefined,
      inherited: conversation,
      inheritedTurns: [...(source.saved.inheritedTurns ?? []), ...turnIdsOf(currentAttempt(source.thread.entries))],
      cameFrom: source.saved.cameFrom,
      "until.v1":
        loop && movedLoop(loop, source.thread.entries, (first ?? waiting.find(({ id }) => id === loop.task))?.id),
      needsHandOver: true,
      keepsTitle: true,
    });
    let session: OpenSession | undefined;
    try {
      await features.recorder.commit();
      session = history.sessions.add({ id, agentId, cwd, additionalDirectories, work, saved });
      const title = titleOf(source.summary).replace(/ \(continued\)$/, "");
      session.record({ type: "title", title: `${title} (continued)` });
      const detail = describeLosses(source.thread, conversation, prompts);
      session.record({
        type: "notice",
        severity: "info",
        title: `This continues ${from.agentName}'s session “${title}”.`,
        detail,
      });
      await session.features.recorder.commit();
    } catch (error) {
      if (session) await deleteSession(history, id).catch(logged("A session that could not be stored was left"));
      from.saved.set("movingTo", undefined);
      throw error;
    }
    features.comments.takeBack(requests);
    features.continuing.finishMove(session.agentName);
    await features.recorder.flush();
    const [head] = prompts;
    const next = session.features.composer.queue;
    if (head && (first || wasSending) && !head.problem) next.sendNext(head.id);
    if (resumesQueue && !prompts.some(({ problem }) => problem)) next.resume();
    return session;
  });
}

/** Has a stored session open for as long as `use` takes. */
async function withOpen<T>(history: History, id: string, use: (session: OpenSession) => Promise<T>): Promise<T> {
  const wasOpen = history.sessions.get(id) !== undefined;
  const session = await history.restore(id);
  if (!session) throw new Error("That session is no longer stored.");
  await session.features.loaded();
  return use(session).finally(() => wasOpen || session.visible || history.sessions.close(session));
}

/** A key that is there counts as saved, even without a value. */
function defined(saved: MaybeSaved): Partial<Saved> {
  return Object.fromEntries(Object.entries(saved).filter(([, value]) => value !== undefined));
}
