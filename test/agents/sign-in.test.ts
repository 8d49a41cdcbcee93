import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { signingIn } from "../sign-in/signing-in.ts";
import { outline, text } from "../support/sessions.ts";
import { realAgent } from "./support/real-agent.ts";

/** Codex asks for sign-in only for a provider that says so. Anything else that it would call goes to the mock too. */
function requireAccount({ home, entry, model }) {
  const file = join(home, ".codex", "config.toml");
  writeFileSync(file, readFileSync(file, "utf8").replace('env_key = "MOCK_API_KEY"', "requires_openai_auth = true"));
  Object.assign(entry.env, { HTTPS_PROXY: model.url, NO_PROXY: "127.0.0.1" });
}

test.each(["codex", "gemini", "qwen"])(
  "%s takes a key from the sign-in card, and answers the kept prompt",
  async (id) => {
    const agent = await realAgent(id, { signedIn: false });
    onTestFinished(() => agent.dispose());
    if (id === "codex") requireAccount(agent);
    const { session, card, offered, askKey } = signingIn(agent);
    askKey.mockResolvedValue("sk-typed-into-the-card");
    agent.model.script({ say: "Signed in." });

    const turn = session.prompt(text("hi"));
    const flow = await offered();
    flow.choose(card().methods.find(({ type }) => type === "key").id);
    await Promise.race([turn, offered()]);
    expect(card()).toBeUndefined();
    expect(outline(session)).toEqual(["user: hi", "agent: Signed in.", "end: end_turn"]);
  },
  120_000,
);
