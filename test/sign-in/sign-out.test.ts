import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Masker } from "../../src/core/masker.ts";
import { withoutKeys } from "../../src/host/agents/keys.ts";
import { Secrets } from "../../src/host/agents/secrets.ts";
import { signOut } from "../../src/host/sign-in/sign-out.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { isRunning } from "../support/processes.ts";
import { outline, text } from "../support/sessions.ts";
import { lockedAgent } from "./locked-agent.ts";
import { signingIn } from "./signing-in.ts";

beforeEach(() => {
  for (const name of Object.keys(process.env))
    if (/key|token|secret|credentials/i.test(name)) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

test("signing out ends access in a second chat too, and another window hears of it", async () => {
  const agent = lockedAgent("session/prompt");
  const parts = signingIn(agent);
  const { session, sessions, secrets, stored } = parts;
  await secrets.setSignInKeys("agent", { LOCKED_API_KEY: "sk-right-key" });
  const second = sessions.add({ agentId: "agent", cwd: session.cwd });
  await Promise.all([session.prompt(text("hi")), second.prompt(text("hi"))]);
  expect(outline(second)).toContain("agent: You said: hi");

  expect(await signOut(session, parts)).toEqual({ sentences: [], variables: [] });
  expect(agent.starts().map(({ pid }) => isRunning(pid))).toEqual([false, false]);
  void second.prompt(text("again"));
  await expect.poll(() => second.need).toBe("signIn");

  const [key] = stored.keys();
  const elsewhere = new Secrets(stored, new Masker());
  expect([await elsewhere.signedOutElsewhere(key), await secrets.signedOutElsewhere(key)]).toEqual([
    "agent",
    undefined,
  ]);
});

test("a chat whose agent is not running signs out without opening a session", async () => {
  const agent = lockedAgent();
  const parts = signingIn(agent);
  expect((await signOut(parts.session, parts)).sentences).toEqual([]);
  expect([agent.received("logout").length, agent.received("session/new")]).toEqual([1, []]);
});

test("keys in the agent's settings and in the editor's environment are named, and can be taken away", async () => {
  vi.stubEnv("OPENAI_API_KEY", "sk-of-the-shell");
  vi.stubEnv("NPM_TOKEN", "of-no-model");
  const entry = { ...lockedAgent().entry, env: { LOCKED_API_KEY: "sk-right-key", MODE: "fast" } };
  const parts = signingIn({ entry });
  await parts.session.start();
  const { sentences, variables } = await signOut(parts.session, parts);
  expect(sentences).toEqual([
    "Its settings still give it LOCKED_API_KEY.",
    "The editor's environment still gives it OPENAI_API_KEY.",
  ]);

  parts.settings.user.agent = withoutKeys(entry, variables);
  expect(parts.settings.user.agent.env).toEqual({ MODE: "fast", OPENAI_API_KEY: "" });
  expect((await signOut(parts.session, parts)).sentences).toEqual([]);
  void parts.session.tryStart();
  await parts.offered();
});

test.each([
  ["fails", /could not sign itself out.*The keychain is locked/],
  ["hangs", /could not sign itself out.*did not answer within 0.2 s/],
  ["is missing", /no sign-out for editors/],
])("when logout %s, the process ends and the message says what stays", async (how, message) => {
  const agent = fakeAgent((agent, how) => {
    agent.authMethods = [{ id: "account", name: "Account" }];
    if (how !== "is missing") agent.capabilities = { auth: { logout: {} } };
    agent.on("logout", () =>
      how === "hangs" ? new Promise(() => {}) : Promise.reject(new Error("The keychain is locked")),
    );
  }, how);
  const parts = signingIn(agent);
  await parts.session.start();
  const { sentences } = await signOut(parts.session, parts, how === "hangs" ? 200 : undefined);
  expect(sentences).toEqual([expect.stringMatching(message)]);
  expect(isRunning(agent.starts()[0].pid)).toBe(false);
});
