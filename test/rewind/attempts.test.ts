import { cpSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Cursors } from "../../src/acp/cursors.ts";
import { textOf } from "../../src/core/content.ts";
import { attemptBefore, currentAttempt, isPrompt, leftSpans } from "../../src/core/thread/attempts.ts";
import { applyEvent } from "../../src/core/thread/reducer.ts";
import { createThread } from "../../src/core/thread/thread.ts";
import { Outline } from "../../src/core/transcript/outline.ts";
import { rowAt } from "../../src/core/transcript/row-at.ts";
import { rewindLastTurn } from "../../src/host/rewind/actions.ts";
import { chunk, prompt, turnEnd } from "../history/support.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { machine } from "../support/host.ts";

const said = (entries) => entries.filter(isPrompt).map(({ content }) => textOf(content));
const rowsOf = (outline) => Array.from({ length: outline.update() }, (_, row) => rowAt(outline, row));

test("any series of turns, rewinds and returns gives the attempt and the rows that a simple model does", () => {
  const step = fc.tuple(fc.constantFrom("turn", "turn", "rewind", "return"), fc.nat(20));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 25, size: "max" }), (steps) => {
      const thread = createThread();
      const { entries } = thread;
      const outline = new Outline(thread);
      const record = (event) => {
        for (const index of applyEvent(thread, event)) outline.touch(index);
      };
      const before = new Map();
      let current = [];
      const go = (id, to, next) => {
        before.set(id, current);
        current = next;
        record({ type: "notice", severity: "info", title: "Rewound", rewind: { id, to, undone: [] } });
      };
      for (const [at, [kind, choice]] of steps.entries()) {
        const spans = leftSpans(entries);
        if (kind === "turn") {
          current = [...current, `p${at}`];
          for (const event of [prompt(`p${at}`), chunk(`a${at}`), turnEnd]) record(event);
        } else if (kind === "rewind" && current.length > 0) {
          const start = attemptBefore(entries).filter((index) => isPrompt(entries[index]))[choice % current.length];
          go(`r${at}`, { promptsBack: said(entries.slice(start)).length }, current.slice(0, choice % current.length));
        } else if (kind === "return" && spans.length > 0) {
          const { id } = entries[spans[choice % spans.length].to].rewind;
          go(`r${at}`, { attempt: id }, before.get(id));
        }
        expect(said(currentAttempt(entries))).toEqual(current);
        const rows = rowsOf(outline);
        expect(rows).toEqual(rowsOf(new Outline(thread)));
        expect(rows.flatMap((row) => (row.type === "prompt" ? row.text.text : []))).toEqual(current);
      }
      for (const [index, entry] of entries.entries()) {
        if (!isPrompt(entry)) continue;
        const [{ firstRow }] = outline.reveal(index);
        expect(rowAt(outline, firstRow).isLeft ?? false).toBe(!current.includes(textOf(entry.content)));
      }
    }),
    { seed: 1, numRuns: 150 },
  );
});

const cursor = (cursorId, type, messageId, position) => ({
  sessionUpdate: "cursor_update",
  cursorId,
  anchor: { type, messageId, position },
  capabilities: { fork: {} },
});
const answer = (messageId) => ({ sessionUpdate: "agent_message_chunk", messageId });

test.each([
  ["before its prompt", [], [cursor("c", "user_message", "u2", "before")], "c"],
  ["after the last answer, at its start", [], [cursor("c", "agent_message", "a1", "after")], "c"],
  ["after the last answer, at the end of the turn before", [cursor("c", "agent_message", "a1", "after")], [], "c"],
  ["after an older answer", [cursor("c", "agent_message", "a0", "after")], [], undefined],
  ["in its middle", [], [answer("a2"), cursor("c", "user_message", "steering", "before")], undefined],
  ["that takes no fork", [], [{ ...cursor("c", "user_message", "u2", "before"), capabilities: {} }], undefined],
])("a turn's cursor, given one %s", (_, earlier, during, expected) => {
  const cursors = new Cursors();
  const turn = (updates) => {
    cursors.begin();
    for (const update of updates) cursors.notice(update);
    const { ofTurn } = cursors;
    cursors.end();
    return ofTurn;
  };
  turn([answer("a0"), answer("a1"), ...earlier]);
  expect(turn([...during, answer("a3")])).toBe(expected);
});

test("a session of format 1 can be rewound", async () => {
  const { root, window } = machine({ agent: fakeAgent() });
  cpSync(join(import.meta.dirname, "../fixtures/history-v1/store"), root, { recursive: true });
  const session = await window().history.restore("format-1");
  const prompts = said(session.thread.entries);
  await rewindLastTurn(session);
  expect(said(session.thread.entries)).toEqual(prompts);
  expect(said(currentAttempt(session.thread.entries)).length).toBeLessThan(prompts.length);
  expect(session.view.get("draft").text).toContain(prompts.at(-1));
});

test("a stored rewind opens whole, with each turn's cursor and who did it", async () => {
  const { root, window } = machine({ agent: fakeAgent() });
  cpSync(join(import.meta.dirname, "../fixtures/history-v1-rewound"), root, { recursive: true });
  const { history } = window();
  await history.store.index.refresh();
  const { entries } = (await history.restore("rewound")).thread;
  expect(said(currentAttempt(entries))).toEqual(["Raise the price", "Round it up"]);
  expect(entries.slice(2, 6)).toMatchObject([
    { content: [{ text: "Make it a string" }] },
    { title: "npm test", status: "completed", content: [{ text: "Runs the tests" }] },
    { by: "Example · Small", cursor: { sessionId: "s1", id: "before-2" } },
    { rewind: { left: { agentSession: "s1", owner: "rewound" } } },
  ]);
});
