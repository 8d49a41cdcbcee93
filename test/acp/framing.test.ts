import { describe, expect, test } from "vitest";
import { Framer, MAX_DEPTH } from "../../src/acp/framing.ts";
import { repair } from "../../src/acp/repair.ts";

const frame = (n, params = {}) => JSON.stringify({ jsonrpc: "2.0", method: `m${n}`, params });

function read(text, framer = new Framer()) {
  return [...framer.push(text), ...framer.end()].map((piece) =>
    piece.type === "frame" ? piece.frame.method : piece.type === "noise" ? `noise: ${piece.text}` : piece,
  );
}

describe("framing", () => {
  test("a banner, a log line and JSON that is no frame are noise between frames", () => {
    expect(read(`Welcome!\n${frame(1)}\n{"level":30,"method":"GET"}\n42\n\n${frame(2)}\n`)).toEqual([
      "noise: Welcome!",
      "m1",
      'noise: {"level":30,"method":"GET"}',
      "noise: 42",
      "m2",
    ]);
  });

  test("colour codes and log text on a frame's line do not lose the frame", () => {
    expect(read(`\x1b]0;title\x07\x1b[32m${frame(1, { text: '}"{' })}\x1b[0m done\n`)).toEqual([
      "noise: \x1b]0;title\x07\x1b[32m",
      "m1",
      "noise: \x1b[0m done",
    ]);
  });

  test("a BOM, CRLF and a last line without a line end read like clean output", () => {
    expect(read(`\ufeff${frame(1)}\r\n\r\n${frame(2)}`)).toEqual(["m1", "m2"]);
  });

  test("frames merged on one line are each read once", () => {
    expect(read(`${frame(1)}${frame(2, { inner: JSON.parse(frame(9)) })} ${frame(3)}\n`)).toEqual(["m1", "m2", "m3"]);
  });

  test("a frame that was cut off does not swallow the next one on its line", () => {
    const whole = frame(1, { text: "some words" });
    for (let cut = 1; cut < whole.length; cut++) {
      expect(read(`${whole.slice(0, cut)}${frame(2)}\n`)).toEqual([`noise: ${whole.slice(0, cut).trim()}`, "m2"]);
    }
  });

  test("a line past the limit is refused with its id, and the next line is read", () => {
    const long = JSON.stringify({ jsonrpc: "2.0", id: 7, method: "big", params: { id: 8, text: "x".repeat(2000) } });
    expect(read(`${long}\n${frame(2)}\n`, new Framer(1000))).toEqual([
      { type: "refused", reason: "it is longer than 1,000 characters", envelope: { id: 7, method: "big" } },
      "m2",
    ]);
  });

  test("nesting is accepted up to the limit and refused past it", () => {
    const nested = (depth) => `{"jsonrpc":"2.0","method":"deep","params":${"[".repeat(depth)}${"]".repeat(depth)}}\n`;
    expect(read(nested(MAX_DEPTH - 1))).toEqual(["deep"]);
    for (const depth of [MAX_DEPTH, 200_000]) {
      expect(read(nested(depth))).toMatchObject([{ type: "refused", reason: "it is nested deeper than 128 levels" }]);
    }
  });

  test("a line of nothing but false starts is one piece of noise", () => {
    expect(read(`${'{"id":'.repeat(300_000)}\n${frame(1)}\n`)).toEqual([expect.stringMatching(/^noise/), "m1"]);
  });
});

describe("repair", () => {
  const jsonrpc = "2.0";

  test.each([
    ["an answer with no result", { id: 1 }, { id: 1, result: {} }],
    ["a null result", { id: 1, result: null }, { id: 1, result: {} }],
    ["a result beside a null error", { id: 1, result: { a: 1 }, error: null }, { id: 1, result: { a: 1 } }],
    ["an error that is a string", { id: "a", error: "No." }, { id: "a", error: { code: -32603, message: "No." } }],
    [
      "an error with a named code, beside a null result",
      { id: 1, result: null, error: { code: "EPIPE", message: "Broken" } },
      { id: 1, error: { code: -32603, message: "Broken" } },
    ],
    ["a notification with a null id", { id: null, method: "m", params: {} }, { method: "m", params: {} }],
  ])("%s", (_, given, repaired) => {
    expect(repair({ jsonrpc, ...given })).toEqual({ jsonrpc, ...repaired });
  });

  test.each([{}, { id: null, error: { code: -32700, message: "Parse error" } }, { id: {}, method: "m" }])(
    "%j is no message",
    (given) => expect(repair({ jsonrpc, ...given })).toBeUndefined(),
  );
});
