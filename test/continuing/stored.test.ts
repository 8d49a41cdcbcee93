import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseSaved } from "../../src/host/sessions/saved.ts";

test("a wait that was stored in format 1 opens whole", () => {
  const file = new URL("../fixtures/interruption-v1/interruption.v1.json", import.meta.url);
  const saved = { "interruption.v1": JSON.parse(readFileSync(file, "utf8")) };
  expect(parseSaved(saved)).toEqual(saved);
});
