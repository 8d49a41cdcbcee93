import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { textOf } from "../../src/core/content.ts";
import { Masker } from "../../src/core/masker.ts";
import { Composer } from "../../src/host/composer/composer.ts";
import { Sessions } from "../../src/host/sessions/sessions.ts";
import { publishSlices } from "../../src/host/sessions/slices.ts";

/** An empty folder, with a space and an accent in its name, that is removed after the test. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "acp tést ")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export function memoryChoices(choices = {}) {
  return {
    get: (id) => choices[id] ?? {},
    set: (id, control, value) => {
      choices[id] = { ...choices[id], [control]: value };
    },
  };
}

/** A service of `testSessions` gets the session first. With `reviews` or `composer`, a session has that feature too. */
function testFeatures(session, { reviews, composer: composerServices, ...services }) {
  const bound = (name) => services[name] && ((...args) => services[name](session, ...args));
  const review = reviews?.add(session);
  const composer = composerServices && new Composer(session, { rewind: async () => true, ...composerServices });
  publishSlices(session);
  return {
    review,
    composer,
    steps: {
      beforeSend: review ? [(turn) => review.beginTurn(turn), (turn) => review.addNote(turn)] : [],
      afterEnd: review ? [(turn, end) => review.endTurn(turn, end)] : [],
      next: (turn, end) => composer?.queue.afterTurn(turn, end),
    },
    loaded: bound("loaded") ?? (async () => {}),
    mcpServers: bound("mcpServers") ?? (async () => []),
    signIn: bound("signIn") ?? (({ reason }) => Promise.reject(new Error(reason))),
    requestPermission: bound("requestPermission") ?? (async () => undefined),
    elicit: bound("elicit"),
    files: bound("files"),
    terminals: bound("terminals"),
    dispose: async () => review && reviews.remove(review),
  };
}

/** Real sessions with only the features that a test asks for; `host.ts` has them all. `agents` is as `acpHost.agents`. */
export function testSessions(agents, services = {}) {
  const launcher = {
    clientVersion: "0.0.0",
    masker: new Masker(),
    startTimeoutMs: () => 60_000,
    agentName: (id) => agents[id].name ?? id,
    launch: async (id) => ({ name: id, args: [], env: {}, protocol: 1, ...agents[id] }),
    choices: memoryChoices(),
    ...services,
  };
  const sessions = new Sessions(launcher, (session) => testFeatures(session, services));
  onTestFinished(async () => {
    await Promise.all(sessions.all().map((session) => session.release(0)));
  });
  return sessions;
}

/** One session, not yet started, with a `fakeAgent` or anything else that has an `entry`. */
export function testSession({ entry }, services = {}, init = {}) {
  const cwd = init.cwd ?? scratchFolder();
  return testSessions({ agent: entry }, services).add({ agentId: "agent", ...init, cwd });
}

export const text = (words) => [{ type: "text", text: words }];

/** The thread in short, such as `["user: hi", "agent: hello", "end: end_turn"]`. */
export function outline({ thread }) {
  return thread.entries.map((entry) => {
    if (entry.type === "message") return `${entry.role}: ${textOf(entry.content)}`;
    if (entry.type === "turnEnd") return `end: ${entry.error ?? entry.reason}`;
    return `${entry.type}: ${entry.title ?? entry.id}${entry.status ? ` (${entry.status})` : ""}`;
  });
}
