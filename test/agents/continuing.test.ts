import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { modelName, modelOf, selectedOption } from "../../src/core/thread/controls.ts";
import { memoryCatalog } from "../catalog/memory-catalog.ts";
import { writeFiles } from "../review/workspace.ts";
import { continueWith } from "../support/derive.ts";
import { machine, submit } from "../support/host.ts";
import { outline, scratchFolder, text } from "../support/sessions.ts";
import { FAILURES, failingProvider, RESETS_AT } from "./support/failing-provider.ts";
import { impatientAgent } from "./support/impatient-agent.ts";
import { isLoopbackOnly } from "./support/network.ts";

describe.skipIf(!isLoopbackOnly)("with no network but loopback", () => {
  test.each(Object.keys(FAILURES))("%s's errors are told apart", async (id) => {
    const agent = await impatientAgent(id);
    const window = machine({ agent }).window();
    const session = window.add();
    const { signIn, ...others } = FAILURES[id];
    for (const [cause, failure] of Object.entries(others)) {
      agent.provider.failure = failure;
      const end = await session.prompt(text("Go."));
      const resetsAt = id === "codex" && cause === "limit" ? RESETS_AT : undefined;
      expect.soft(session.view.get("interruption"), JSON.stringify(end)).toMatchObject({ cause, resetsAt });
    }
    agent.provider.failure = signIn;
    void session.prompt(text("Go."));
    await expect.poll(() => session.need ?? (session.turn ? undefined : outline(session).at(-1))).toBe("signIn");
  });

  test.each([
    "Your credit balance is too low to access the Anthropic API.",
    "You have reached your specified API usage limits.",
  ])("Claude is at a limit when its provider says: %s", async (message) => {
    const agent = await impatientAgent("claude");
    const session = machine({ agent }).window().add();
    agent.provider.failure = [400, { type: "error", error: { type: "invalid_request_error", message } }];
    const end = await session.prompt(text("Go."));
    expect(session.view.get("interruption")?.cause, JSON.stringify(end)).toBe("limit");
  });

  test("Gemini's refusal to send what would not fit its context gets that card", async () => {
    const agent = await impatientAgent("gemini");
    const session = machine({ agent }).window().add();
    const end = await session.prompt(text("word ".repeat(1_000_000)));
    expect(session.view.get("interruption")?.cause, JSON.stringify(end)).toBe("contextFull");
    expect(agent.model.requests).toEqual([]);
  });

  test.each([
    ["claude", "codex"],
    ["codex", "claude"],
  ])("after a limit in the middle of %s's task, %s finishes it and two queued prompts", async (firstId, secondId) => {
    const [first, second] = await Promise.all([impatientAgent(firstId), impatientAgent(secondId)]);
    const world = machine({ first, second });
    const window = world.window();
    const path = (name) => join(world.cwd, name);
    async function allow(session) {
      await expect.poll(() => window.requests.of(session)).toHaveLength(1);
      const [question] = window.requests.of(session);
      question.answer(question.options.find(({ kind }) => kind === "allow_once"));
    }
    first.model.script({ call: first.tools.create(path("one.txt"), "one") });
    second.model.script({ call: second.tools.create(path("two.txt"), "two") });
    const session = window.add("first");
    for (const prompt of ["Write two files.", "Queued first.", "Queued second."]) submit(session, prompt);
    await expect.poll(() => session.need).toBe("permission");
    first.provider.failure = FAILURES[firstId].limit;
    await allow(session);
    await expect.poll(() => session.view.get("interruption")?.cause).toBe("limit");

    const next = await continueWith(window, session, "second");
    await allow(next);
    await expect.poll(() => !next.turn && outline(next).filter((line) => line === "end: end_turn").length).toBe(3);
    const seen = second.model.requests.at(-1);
    for (const words of ["Queued first.", "Queued second."]) expect(seen.split(words)).toHaveLength(2);
    expect(seen).toMatch(/usage limit was reached.*\(done\).*Write two files/s);
    expect(first.model.requests.join()).not.toContain("Queued");
    expect(next.features.review.files().map(({ path }) => path)).toEqual([path("one.txt"), path("two.txt")]);
  });

  /** By the agent: the settings that name its provider, where an account has them, and what it then stores there. */
  const ACCOUNTS = {
    claude: { stores: "projects" },
    codex: { settings: [".codex/config.toml", "config.toml"], stores: "sessions" },
    gemini: { settings: [".gemini/settings.json", ".gemini/settings.json"], stores: ".gemini/tmp" },
    qwen: { settings: [".qwen/settings.json", "settings.json"], stores: "projects" },
    opencode: { stores: "opencode" },
  };

  test.each(Object.keys(ACCOUNTS))(
    "two accounts of %s run at once, and each provider sees only its own key",
    async (id) => {
      const first = await impatientAgent(id);
      const provider = await failingProvider(first.model.url);
      onTestFinished(provider.close);
      const moved = (words) => words.replace(first.provider.url, provider.url);
      const own = Object.entries(first.entry.env).map(([name, value]) => [
        name,
        moved(value).replace(/dummy$/, "work"),
      ]);
      const env = Object.fromEntries(own.filter(([name, value]) => first.entry.env[name] !== value));
      // Its settings are the first account's.
      if (id === "opencode")
        env.OPENCODE_CONFIG_CONTENT = moved(readFileSync(join(first.home, ".config/opencode/opencode.json"), "utf8"));
      const user = { first: first.entry, work: { name: "Work", accountOf: "first", env } };
      const { catalog, accounts } = memoryCatalog({ user, accountsFolder: scratchFolder() });
      const { settings: [from, to] = [], stores } = ACCOUNTS[id];
      if (from) writeFiles(accounts.folderOf("work"), { [to]: moved(readFileSync(join(first.home, from), "utf8")) });
      const window = machine({}, { catalog }).window();
      const ends = await Promise.all(["first", "work"].map((agentId) => window.add(agentId).prompt(text("Hi."))));
      expect(ends).toMatchObject([{ reason: "end_turn" }, { reason: "end_turn" }]);
      const keysOf = ({ keys }) => [...keys].filter(Boolean);
      expect([keysOf(first.provider), keysOf(provider)]).toEqual([
        [expect.stringMatching(/dummy$/)],
        [expect.stringMatching(/work$/)],
      ]);
      expect(existsSync(join(accounts.folderOf("work"), stores))).toBe(true);
    },
  );

  test.each(["claude", "codex"])("after a limit, another model of %s goes on, and each turn says which", async (id) => {
    const agent = await impatientAgent(id);
    const session = machine({ agent }).window().add();
    agent.provider.failure = FAILURES[id].limit;
    await session.prompt(text("Go."));
    agent.provider.failure = undefined;
    const model = modelOf(session.thread.controls);
    const other = model.options.findLast(({ value }) => value !== model.value);
    await session.setControl(model.id, other.value);
    session.features.continuing.continueNow();
    await expect.poll(() => outline(session).at(-1)).toBe("end: end_turn");
    expect(session.thread.entries.flatMap(({ by }) => by ?? [])).toEqual(
      [selectedOption(model), other].map((option) => `${agent.entry.name} · ${modelName(option)}`),
    );
    // Codex asks another model for a title, with the same prompt, and that request can come first.
    const asked = agent.provider.bodies.filter((body) => body.includes("Go.") && !body.includes("a very short title"));
    const told = asked.findLast((body) => /usage limit was reached.*Go\./s.test(body));
    expect(JSON.parse(told).model).not.toBe(JSON.parse(asked[0]).model);
  });
});
