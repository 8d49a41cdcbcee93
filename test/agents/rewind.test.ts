import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { returnToAttempt, rewind } from "../../src/host/rewind/actions.ts";
import { agreeing, machine } from "../support/host.ts";
import { outline, text } from "../support/sessions.ts";
import { realAgent } from "./support/real-agent.ts";

const KEEPS_ITS_MEMORY = { claude: true, codex: true, gemini: false, opencode: false, qwen: false };

test.each(Object.keys(KEEPS_ITS_MEMORY))("%s is rewound, and returns to its first attempt", async (id) => {
  const agent = await realAgent(id);
  onTestFinished(() => agent.dispose());
  const { model, tools } = agent;
  const { window, cwd } = machine({ agent }, { questions: agreeing });
  const { add, requests } = window();
  const session = add();
  requests.onDidChange(() => {
    for (const { answer, options } of requests.of(session)) answer(options.find(({ kind }) => kind === "allow_once"));
  });
  writeFileSync(join(cwd, "notes.txt"), "\uFEFFstart\r\n");
  const files = () =>
    readdirSync(cwd)
      .sort()
      .map((name) => [name, readFileSync(join(cwd, name), "latin1")]);
  const turn = async (word, command) => {
    model.script(...(command ? [{ call: tools.shell(command) }] : []), { say: `Finished ${word}.` });
    expect(await session.prompt(text(`Work on ${word}`))).toMatchObject({ reason: "end_turn" });
    return model.requests.find((messages) => messages.includes(`Work on ${word}`));
  };

  await turn("apricot", "echo apricot >> notes.txt");
  const afterFirst = files();
  await turn("blueberry", "echo blueberry >> notes.txt && echo new > blueberry.txt");
  // What a compaction has summed up must come back in full.
  if (KEEPS_ITS_MEMORY[id]) expect(await session.prompt(text("/compact"))).toMatchObject({ reason: "end_turn" });
  await turn("cranberry");
  const firstAttempt = files();
  expect(firstAttempt).toHaveLength(2);

  await rewind(session, outline(session).indexOf("user: Work on blueberry"));
  expect(files()).toEqual(afterFirst);
  const request = await turn("damson", "echo damson >> notes.txt");
  expect(request).toContain("Finished apricot.");
  expect(request).not.toMatch(/blueberry|cranberry/);
  expect(request.includes("earlier_conversation")).toBe(!KEEPS_ITS_MEMORY[id]);

  await returnToAttempt(
    session,
    session.thread.entries.findIndex((entry) => entry.rewind),
  );
  expect(files()).toEqual(firstAttempt);
  const returned = await turn("elderberry");
  expect(returned).toContain("Finished cranberry.");
  expect(returned).not.toContain("damson");
});
