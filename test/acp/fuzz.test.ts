import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyEvent } from "../../src/core/thread/reducer.ts";
import { createThread } from "../../src/core/thread/thread.ts";
import { sampleUpdates } from "./samples.ts";
import { line, opened, updateLine } from "./support.ts";

const OPTIONS = [{ optionId: "a", name: "A", kind: "allow_once" }];
const FORM = { type: "object", properties: { a: { type: "string", enum: ["x"] }, b: { type: "array", items: {} } } };
const request = (method, params) => ({ id: "r", method, params: { sessionId: "s1", ...params } });
const REQUESTS = [
  request("session/request_permission", {
    toolCall: { toolCallId: "a", rawInput: { command: ["x"] } },
    options: OPTIONS,
  }),
  request("session/request_permission", { subject: { type: "command", command: "x" }, options: OPTIONS }),
  request("elicitation/create", { mode: "form", message: "?", requestedSchema: FORM }),
  { method: "auth/status_update", params: { accounts: [{ label: "a" }] } },
];
const ODD_VALUES = [null, -1, 1.5, "", "constructor", true, [], [null], {}, { toString: null }, undefined];
const AGENTS = ["stranger", "claude-agent-acp", "gemini-cli", "qwen-code"];

/** A copy with one value, at any depth below `params`, replaced. */
function mutate(message, pick, replacement) {
  const copy = structuredClone(message);
  const places = [[copy, "params"]];
  for (const [holder, key] of places) {
    const value = holder[key];
    if (typeof value === "object" && value) places.push(...Object.keys(value).map((inner) => [value, inner]));
  }
  const [holder, key] = places[pick % places.length];
  holder[key] = replacement;
  return copy;
}

describe.each([1, 2])("on version %i", (protocol) => {
  const updates = sampleUpdates(protocol, 10).map((update) => ({
    method: "session/update",
    params: { sessionId: "s1", update },
  }));
  const message = fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...updates) }, fc.constantFrom(...REQUESTS));
  const filler = fc.oneof(
    message.map(line),
    fc.tuple(message, fc.nat(), fc.constantFrom(...ODD_VALUES)).map((parts) => line(mutate(...parts))),
    fc.tuple(message.map(line), fc.nat()).map(([text, at]) => text.slice(0, at % text.length)),
    fc.tuple(message.map(line), fc.nat(), fc.string({ maxLength: 2 })).map(([text, at, chars]) => {
      return text.slice(0, at % text.length) + chars + text.slice((at % text.length) + 1);
    }),
    fc.string({ unit: "binary" }),
    fc.constantFrom("\x1b[32m", "\r\n", "{", '"', "\\"),
  );
  const stream = fc.array(fc.record({ before: fc.array(filler, { maxLength: 3 }), merged: fc.boolean() }), {
    minLength: 10,
    maxLength: 30,
  });
  const cuts = fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1 });

  test("split, merged, truncated and mutated frames throw nothing, and each valid frame is handled once", async () => {
    const check = async (steps, sizes, name) => {
      const info = { name, version: "1" };
      const { wire, agent, thread, events, trace } = await opened({
        protocol,
        hello: protocol === 1 ? { agentInfo: info } : { info },
        services: { elicit: async () => ({ action: "decline" }) },
      });
      const marks = steps.map((_, at) => `mark ${at} é😀`);
      const text = steps.map(({ before, merged }, at) => {
        const mark = updateLine({ sessionUpdate: "notice", severity: "info", title: marks[at] });
        return before.join("") + (merged ? mark.trim() : mark);
      });
      const bytes = new TextEncoder().encode(`${text.join("")}\n`);
      for (let at = 0, n = 0; at < bytes.length; n++) {
        const end = at + sizes[n % sizes.length];
        wire.write(bytes.subarray(at, end));
        at = end;
      }
      await wire.flush();
      agent.dispose();

      const shown = thread.entries.filter(({ title }) => title?.startsWith("mark "));
      expect(shown.map(({ title }) => title)).toEqual(marks);
      expect(trace.filter(({ text }) => text.startsWith("An update could not be handled"))).toEqual([]);
      expect(wire.sent.filter(({ error }) => error?.code === -32603)).toEqual([]);
      // What a journal would hold gives the same thread again.
      const restored = createThread();
      for (const event of JSON.parse(JSON.stringify(events))) applyEvent(restored, event);
      expect(restored.entries).toEqual(thread.entries);
    };
    await fc.assert(fc.asyncProperty(stream, cuts, fc.constantFrom(...AGENTS), check), { seed: 8, numRuns: 120 });
  });
});
