import { onTestFinished } from "vitest";
import { Masker } from "../../src/core/masker.ts";
import { Attention } from "../../src/host/history/attention.ts";
import { History } from "../../src/host/history/history.ts";
import { SessionStore } from "../../src/host/history/store.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { scratchFolder, testSessions } from "../support/sessions.ts";

/** A machine with a store and a project. Each `window()` is one more editor window on it, or the next after a reload. */
export function machine(agents, services = {}) {
  const root = scratchFolder();
  const cwd = scratchFolder();
  const entries = Object.fromEntries(Object.entries(agents).map(([id, agent]) => [id, agent.entry]));
  const window = () => {
    const masker = new Masker();
    const sessions = testSessions(entries, { masker, ...services });
    const history = new History(sessions, new SessionStore(root, masker, { lockWaitMs: 0 }), masker);
    const attention = new Attention(history);
    const close = () => Promise.all([sessions.releaseAll(), history.shutDown()]);
    onTestFinished(async () => void (await close()));
    const add = (agentId = Object.keys(agents)[0], init = {}) => sessions.add({ agentId, cwd, ...init });
    return { sessions, history, attention, masker, add, close, stored: () => history.store.index.refresh() };
  };
  return { root, cwd, window };
}

/** Echoes the last block of a prompt, and advertises the named session methods. `script` changes it further. */
export function agentWith(methods: string[], script = (_agent) => {}) {
  const base = (agent, { methods }) => {
    const others = methods.filter((method) => method !== "load").map((method) => [method, {}]);
    agent.capabilities = { loadSession: methods.includes("load"), sessionCapabilities: Object.fromEntries(others) };
    for (const method of methods) agent.on(`session/${method}`, () => ({}));
    agent.on("session/fork", () => {
      agent.sessionId = "forked";
      return { sessionId: "forked" };
    });
    agent.onPrompt((_text, { prompt }) => agent.say(`re ${prompt.at(-1).text}`));
  };
  return fakeAgent(`(agent, data) => { (${base})(agent, data); (${script})(agent); }`, { methods });
}

/** The text of each prompt that an agent has got. */
export const promptsTo = (agent) =>
  agent.received("session/prompt").map(({ prompt }) => prompt.map(({ text }) => text).join(""));
