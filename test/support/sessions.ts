import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { textOf } from "../../src/core/content.ts";
import { Masker } from "../../src/core/masker.ts";
import { Sessions } from "../../src/host/sessions/sessions.ts";

/** An empty folder, with a space and an accent in its name, that is removed after the test. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "acp tést ")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Real sessions without the editor. `agents` maps ids to entries as in `acpHost.agents`; `services` replaces ours. */
export function testSessions(agents, services = {}) {
  const choices = {};
  const sessions = new Sessions({
    clientVersion: "0.0.0",
    masker: new Masker(),
    startTimeoutMs: () => 60_000,
    agentName: (id) => agents[id].name ?? id,
    launch: async (id) => ({ name: id, args: [], env: {}, protocol: 1, ...agents[id] }),
    mcpServers: async () => [],
    signIn: (_session, { reason }) => Promise.reject(new Error(reason)),
    requestPermission: async () => undefined,
    choices: {
      get: (id) => choices[id] ?? {},
      set: (id, control, value) => {
        choices[id] = { ...choices[id], [control]: value };
      },
    },
    ...services,
  });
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
