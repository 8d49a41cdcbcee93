import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { rejoinAll } from "../../src/host/relay/rejoin.ts";
import { removeSocket } from "../../src/platform/private-socket.ts";
import { endTree } from "../../src/platform/process-tree.ts";
import { machine } from "../support/host.ts";
import { recordsIn } from "./support.ts";

export const RELAY = join(import.meta.dirname, "../../dist/relay.cjs");

/** Like `machine`, but its agents can outlive a window. What still waits for one is ended after the test. */
export function relayMachine(agents, { outliveMs = 60_000, script = RELAY, ...options } = {}) {
  const settings = { outliveMs };
  const made = machine(agents, { ...options, relay: { script, outliveMs: () => settings.outliveMs } });
  const records = () => recordsIn(join(made.root, "relays"));
  onTestFinished(async () => {
    for (const { marker, path } of records())
      await endTree({ marker, roots: [], seen: new Set() }).then(() => removeSocket(path));
  });
  return {
    ...made,
    settings,
    records,
    /** Lets an agent go on that waits for this file. */
    touch: (name) => writeFileSync(join(made.cwd, name), ""),
    /** The next window, as it opens by itself, and the session with this id if it has come back. */
    async reopen(id) {
      const window = made.window();
      await rejoinAll(window.relays, window.history, [made.cwd]);
      return { window, session: window.sessions.get(id) };
    },
    /** The text of every file that is stored. */
    stored: () =>
      readdirSync(made.root, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))
        .join("\n"),
  };
}

export const turnEnds = (session) => expect.poll(() => session.turn).toBeUndefined();

export async function questionOf({ requests }, session) {
  await expect.poll(() => requests.of(session)).toHaveLength(1);
  return requests.of(session)[0];
}

export const allow = (question) => question.answer(question.options.find(({ kind }) => kind === "allow_once"));
