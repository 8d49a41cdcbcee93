// This does not import vitest, so that benchmarks and processes that a test kills can use it too.
import { join } from "node:path";
import { Elicitations } from "../../src/host/elicitation/elicitations.ts";
import { SessionStore } from "../../src/host/history/store.ts";
import { createHost } from "../../src/host/host.ts";
import { McpServers } from "../../src/host/mcp/mcp-servers.ts";
import { RuleBook } from "../../src/host/permissions/rule-book.ts";
import { Relays } from "../../src/host/relay/relays.ts";
import { Reviews } from "../../src/host/review/reviews.ts";
import { runnerOptions } from "../../src/host/sandbox/runner.ts";
import { SignIns } from "../../src/host/sign-in/sign-ins.ts";
import { catalogOn, memoryChoices, memoryStorage } from "./memory.ts";

const refuse = async () => undefined;
export const refusing = { unnamed: refuse, overlap: refuse, overlaps: refuse, earlierTurn: refuse };

/**
 * The extension's own wiring without the editor. It stores sessions in the folder `root` and review's records in
 * `checkpoints`. `agents` is as `acpHost.agents`. The person declines every question, and `parts` replaces ours.
 * With `relay`, which is `{ script, outliveMs }`, agents can outlive the window.
 */
export function openWindow({
  root,
  checkpoints,
  agents = {},
  mcpServers = {},
  secretStorage = memoryStorage(),
  questions = refusing,
  documents,
  snapshotSpacing,
  relay,
  askKey = refuse,
  runInTerminal = refuse,
  ...parts
}) {
  const { catalog, secrets, masker } = { ...catalogOn({ user: agents }), ...parts };
  const sandboxRunner = () => runnerOptions(parts.sandbox);
  const services = {
    catalog,
    masker,
    choices: memoryChoices(),
    clientVersion: "0.0.0",
    reviews: new Reviews({ storage: checkpoints, questions, documents, snapshotSpacing }),
    store: new SessionStore(root, masker, { lockWaitMs: 0, secrets: secretStorage }),
    rules: new RuleBook({ settings: () => [], workspaceState: memoryStorage() }),
    mcp: new McpServers({ settings: () => ({ user: mcpServers, readFiles: false }), masker }),
    signIns: new SignIns({ catalog, secrets, masker, askKey, runInTerminal }),
    elicitations: new Elicitations(refuse, masker),
    relays: relay && new Relays({ folder: join(root, "relays"), secrets: secretStorage, sandboxRunner, ...relay }),
    startTimeoutMs: () => 60_000,
    releaseAfterMs: () => 0,
    saveFiles: refuse,
    unsavedText: () => undefined,
    confirmMode: refuse,
    confirmEnding: refuse,
    personalPrompts: [],
    showLocation: refuse,
    ...parts,
  };
  const host = createHost(services);
  const close = () => host.shutDown().finally(() => services.reviews.dispose());
  return { ...services, ...host, close, stored: () => services.store.index.refresh() };
}
