import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Elicitations } from "../../src/host/elicitation/elicitations.ts";
import { SessionStore } from "../../src/host/history/store.ts";
import { createHost } from "../../src/host/host.ts";
import { McpServers } from "../../src/host/mcp/mcp-servers.ts";
import { RuleBook } from "../../src/host/permissions/rule-book.ts";
import { Reviews } from "../../src/host/review/reviews.ts";
import { SignIns } from "../../src/host/sign-in/sign-ins.ts";
import { memoryCatalog } from "../catalog/memory-catalog.ts";
import { memoryChoices, scratchFolder } from "./sessions.ts";

const refuse = async () => undefined;
const refusing = { unnamed: refuse, overlap: refuse, overlaps: refuse, earlierTurn: refuse };
/** A person who lets an undo take back changes of unknown author, and cancels at an overlap. */
export const agreeing = { ...refusing, unnamed: async () => "all" };

/** Stands for the editor's state or its secret storage. */
export function memoryStorage(values = new Map()) {
  const set = async (key, value) => void values.set(key, value);
  return { values, get: (key) => values.get(key), update: set, store: set, delete: async (key) => values.delete(key) };
}

/**
 * A machine with a store and a project. Each `window()` is the extension's own wiring without the editor: one more
 * window on the machine, or the next after a reload. `agents` maps ids to what has an `entry`; `parts` replaces ours.
 */
export function machine(agents, { mcpServers = {}, questions = refusing, cwd = scratchFolder(), ...parts } = {}) {
  const root = scratchFolder();
  const checkpoints = join(scratchFolder(), "checkpoints");
  const secretStorage = memoryStorage();
  const choices = memoryChoices();
  const user = Object.fromEntries(Object.entries(agents).map(([id, agent]) => [id, agent.entry]));

  function window() {
    const { catalog, secrets, masker } = memoryCatalog({ user });
    const reviews = new Reviews({ storage: checkpoints, questions });
    const services = {
      catalog,
      masker,
      reviews,
      choices,
      clientVersion: "0.0.0",
      store: new SessionStore(root, masker, { lockWaitMs: 0, secrets: secretStorage }),
      rules: new RuleBook({ settings: () => [], workspaceState: memoryStorage() }),
      mcp: new McpServers({ settings: () => ({ user: mcpServers, readFiles: false }), masker }),
      signIns: new SignIns({ catalog, secrets, masker, askKey: refuse, runInTerminal: refuse }),
      elicitations: new Elicitations(refuse),
      startTimeoutMs: () => 60_000,
      releaseAfterMs: () => 0,
      saveFiles: refuse,
      unsavedText: () => undefined,
      showLocation: refuse,
      ...parts,
    };
    const host = createHost(services);
    const close = () => host.shutDown().finally(() => reviews.dispose());
    onTestFinished(close);
    const add = (agentId = Object.keys(agents)[0], init = {}) => host.sessions.add({ agentId, cwd, ...init });
    return { ...services, ...host, add, close, stored: () => services.store.index.refresh() };
  }
  return { root, cwd, secretStorage, window };
}

/** Types a prompt into a session's composer, and presses Enter. */
export function submit(session, text, options = {}) {
  const { id } = session.view.get("draft");
  session.features.composer.submit({ id, text, ...options });
}
