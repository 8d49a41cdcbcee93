import { expect, test } from "vitest";
import { draftCommitMessage } from "../../src/host/commit/message.ts";
import { midTurn, reviewed } from "./support.ts";
import { editLine, numbered } from "./workspace.ts";

test("a turn's diff holds only what that turn changed, also after later turns", async () => {
  const { run, review, at, save } = reviewed({ "a.txt": numbered(9) });
  await run(editLine, [2, "two"]);
  await save("a.txt", numbered(9, { 2: "two", 5: "mine" }));
  await run(editLine, [8, "eight"]);
  const sides = await Promise.all(review.turns.all().map(({ id }) => review.turns.sides(id, at("a.txt"))));
  expect(sides.map(({ before, after, isCurrent }) => [`${before.bytes}`, `${after.bytes}`, isCurrent])).toEqual([
    [numbered(9, { 5: "mine" }), numbered(9, { 2: "two", 5: "mine" }), false],
    [numbered(9, { 2: "two", 5: "mine" }), numbered(9, { 2: "two", 5: "mine", 8: "eight" }), true],
  ]);
});

test("the last turn is the person's latest, also if it changed nothing, and no question of ours", async () => {
  const { run, review, session } = reviewed({ "a.txt": numbered(9) });
  const changing = await run(editLine, [2, "two"]);
  await draftCommitMessage(session, ["a.txt"]);
  expect(review.lastTurn.id).toBe(changing);
  const idle = await run(() => {});
  expect([review.lastTurn.id, review.turns.filesOf([idle])]).toEqual([idle, []]);
});

test("a save that is reported only after the turn's last checkpoint is not in that turn's diff", async () => {
  const { run, review, at, save } = reviewed({ "a.txt": numbered(9) });
  const { gate, reached, open } = midTurn();
  const turn = run((agent, gate) => agent.pause(gate), gate);
  await reached();
  await save("a.txt", numbered(8), () => {
    open();
    return turn;
  });
  expect(await review.turns.sides(await turn, at("a.txt"))).toBeUndefined();
});
