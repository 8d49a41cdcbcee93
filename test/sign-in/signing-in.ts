import { expect, vi } from "vitest";
import { SignIns } from "../../src/host/sign-in/sign-ins.ts";
import { memoryCatalog } from "../catalog/memory-catalog.ts";
import { scratchFolder, testSessions } from "../support/sessions.ts";

/** A session with the real catalog and sign-in. Only the editor's input box and terminal are left to the test. */
export function signingIn({ entry }) {
  const parts = memoryCatalog({ user: { agent: entry } });
  const askKey = vi.fn(async () => undefined);
  const runInTerminal = vi.fn(async () => 0);
  const signIns = new SignIns({ ...parts, askKey, runInTerminal });
  const launch = (id, cwd) => parts.catalog.resolve(id, cwd);
  const sessions = testSessions({ agent: entry }, { launch, masker: parts.masker, signIn: signIns.signIn });
  const session = sessions.add({ agentId: "agent", cwd: scratchFolder() });
  const card = () => session.view.get("signIn");

  /** Waits until the methods are on show. */
  async function offered() {
    await expect.poll(() => card() && !card().attempt, { timeout: 50_000 }).toBe(true);
    return signIns.of(session);
  }
  return { ...parts, sessions, session, signIns, askKey, runInTerminal, card, offered };
}
