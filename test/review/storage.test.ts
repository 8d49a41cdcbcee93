import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Changes } from "../../src/host/review/changes.ts";
import { Copies } from "../../src/host/review/copies.ts";
import { StartModes } from "../../src/host/review/modes.ts";
import { outline, scratchFolder } from "../support/sessions.ts";
import { copyStoredFixture } from "../support/stored-fixture.ts";
import { midTurn, reviewed } from "./support.ts";
import { editLine, numbered, snapshot, writeFiles } from "./workspace.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const editBoth = ({ write }) => {
  write("a", "A\n");
  write("b", "B\n");
};
const recordOf = ({ storage, session }) => path.join(storage, "sessions", session.id, "record.jsonl");
const ledgerOf = ({ storage, session }) => path.join(storage, "sessions", session.id, "ledger.json");

/** The storage as a killed editor would leave it at this moment. */
function copyOf(storage) {
  const copy = scratchFolder();
  // Git needs its index's own time to see an edit that kept a file's size within the same second.
  fs.cpSync(storage, copy, { recursive: true, preserveTimestamps: true, filter: (name) => !name.endsWith(".lock") });
  return copy;
}

test("the changes still to review come back after a crash in mid-turn, before any agent starts", async () => {
  const first = reviewed({ a: "a\n", b: "b\n", c: "c\n" });
  await first.run(editBoth);
  await first.review.keep([first.at("a")]);
  const { gate, reached, open } = midTurn();
  const turn = first.run((agent, gate) => agent.write("c", "C\n") ?? agent.pause(gate), gate);
  await reached();

  const storage = copyOf(first.storage);
  const second = reviewed({ c: "C\nmine\n" }, { cwd: first.cwd, storage, id: first.session.id });
  await expect.poll(() => second.session.view.get("review")?.files.map(({ label }) => label)).toEqual(["b", "c"]);
  expect(second.agent.starts()).toEqual([]);
  await second.undo.lastTurn();
  expect(second.asked.unnamed[0].cautions).toEqual([expect.stringMatching(/editor closed/)]);
  expect(second.asked.unnamed[0].files[0].texts().yours).toContain("mine");
  expect(second.read("c")).toBe("c\n");
  open();
  await turn;
});

test("a turn is on record before its prompt leaves, though other work is waiting", async () => {
  const first = reviewed({ a: "a\n" });
  let finishOtherWork = () => {};
  const otherWork = new Promise((resolve) => (finishOtherWork = resolve));
  first.review.tracker.onDidChange(() => void first.review.changes.run(() => otherWork));
  const { gate, reached, open } = midTurn();
  const turn = first.run((agent, gate) => agent.write("a", "A\n") ?? agent.pause(gate), gate);
  await reached();
  const storage = copyOf(first.storage);
  finishOtherWork();
  open();
  await turn;

  const second = reviewed({}, { cwd: first.cwd, storage, id: first.session.id });
  await expect.poll(second.listed).toEqual(["edited a +1 -1"]);
});

test.each(["redo", "lastTurn"])(
  "a restore that was killed half way loses nothing, and %s finishes it",
  async (action) => {
    let killed = "";
    const documents = {
      reloaded: async () => {},
      // Asked right after each file is written.
      unsaved: async () => {
        if (!killed && first.read("a") === "a\n" && first.read("b") === "B\n") killed = copyOf(first.storage);
      },
    };
    const first = reviewed({ a: "a\n", b: "b\n" }, { documents });
    await first.run(editBoth);
    await first.undo.lastTurn();

    const second = reviewed({ a: "a\n", b: "B\n" }, { cwd: first.cwd, storage: killed, id: first.session.id });
    await second.undo[action]();
    expect(second.read("a") + second.read("b")).toBe(action === "redo" ? "A\nB\n" : "a\nb\n");
    await second.undo.redo();
    expect(snapshot(second.cwd)).toEqual({ a: "- A\n", b: "- B\n" });
  },
);

test("if the state before a restore cannot be stored, no file is touched", async () => {
  const session = reviewed({ a: "a\n", b: "b\n" });
  await session.run(editBoth);
  fs.rmSync(recordOf(session));
  fs.mkdirSync(recordOf(session));
  await expect(session.undo.lastTurn()).rejects.toThrow("record.jsonl");
  expect(snapshot(session.cwd)).toEqual({ a: "- A\n", b: "- B\n" });
});

test("a ledger from a newer version is refused and left as it is, and a damaged one is set aside", async () => {
  const storage = scratchFolder();
  const open = (id, content) => {
    fs.mkdirSync(path.join(storage, "sessions", id), { recursive: true });
    fs.writeFileSync(path.join(storage, "sessions", id, "ledger.json"), content);
    return reviewed({}, { storage, id });
  };
  const newer = open("newer", '{"format":2}');
  await newer.run(editBoth);
  await expect(newer.undo.lastTurn()).rejects.toThrow("newer ACP Host");
  expect(outline(newer.session).filter((line) => line.includes("newer ACP Host"))).toHaveLength(1);
  expect(fs.readFileSync(ledgerOf(newer), "utf8")).toBe('{"format":2}');

  const damaged = open("damaged", '{"format":1,"tur');
  await damaged.run(editBoth);
  expect(damaged.listed()).toHaveLength(2);
  expect(fs.readFileSync(`${ledgerOf(damaged)}.damaged`, "utf8")).toBe('{"format":1,"tur');
});

test("checkpoints are deleted with their session, and a folder's store with its last session", async () => {
  const one = reviewed({ a: "a\n" });
  const two = one.add();
  await one.run(editBoth);
  await two.run(({ write }) => write("c", "c\n"));
  const left = () => ["sessions", "folders"].map((name) => fs.readdirSync(path.join(one.storage, name)).length);

  await one.sessions.close(one.session);
  await one.reviews.delete(one.session.id);
  expect(left()).toEqual([1, 1]);
  expect((await two.undo.lastTurn()).written).toEqual([one.at("c")]);
  await one.sessions.close(two.session);
  await one.reviews.delete(two.session.id);
  expect(left()).toEqual([0, 0]);
  await expect(one.reviews.delete("..")).rejects.toThrow("is not the id of a piece of work");
});

test("prunes by age and by size, the longest unused first, and never an open session", async () => {
  const { storage, reviews, session, run, undo } = reviewed();
  await run(editBoth);
  const folder = path.join(storage, "sessions");
  for (const [name, days] of Object.entries({ today: 0, recent: 2, older: 5, ancient: 40, [session.id]: 50 })) {
    fs.mkdirSync(path.join(folder, name), { recursive: true });
    fs.writeFileSync(path.join(folder, name, "filler"), Buffer.alloc(100_000));
    fs.utimesSync(path.join(folder, name), new Date(), new Date(Date.now() - days * DAY_MS));
  }
  fs.utimesSync(recordOf({ storage, session }), new Date(), new Date(Date.now() - 50 * DAY_MS));
  const left = () => fs.readdirSync(folder).filter((name) => name !== session.id);
  await reviews.prune({ days: 30, bytes: Infinity });
  expect(left()).toEqual(["older", "recent", "today"]);
  await reviews.prune({ days: 30, bytes: 250_000 });
  expect(left()).toEqual(["recent", "today"]);
  expect((await undo.lastTurn()).written).toHaveLength(2);
});

test("a turn that ends as the window closes still gets its last checkpoint", async () => {
  const { run, reviews, sessions, review, listed } = reviewed({ a: "a\n" });
  const { gate, reached } = midTurn();
  const turn = run((agent, gate) => agent.write("a", "A\n") ?? agent.pause(gate), gate).catch(({ message }) => message);
  await reached();
  reviews.dispose();
  await sessions.shutDown();
  await review.settled();
  expect([await turn, listed()]).toEqual(["cancelled", ["edited a +1 -1"]]);
});

test("the fixture of format 1 opens, and its changes can be redone and undone", async () => {
  const cwd = scratchFolder();
  const storage = copyStoredFixture("review-v1", scratchFolder(), cwd);
  const old = fs.readFileSync(path.join(storage, "sessions/format-1/ledger.json"));
  const open = () => reviewed({}, { cwd, storage, id: "format-1" });
  writeFiles(cwd, { a: "A\n", b: "b\n", c: "c\n" });
  const first = open();
  await first.run(() => {});
  expect(first.listed()).toEqual(["edited a +1 -1", "created c +1 -0"]);
  expect(first.agent.received("session/prompt")[0].prompt[0].text).toContain('"b": your edits were undone');
  await first.sessions.close(first.session);
  expect(fs.readFileSync(ledgerOf(first))).toEqual(old);

  const { undo, listed, read, at } = open();
  await undo.redo();
  expect(listed()).toEqual(["edited a +1 -1", "edited b +1 -1", "created c +1 -0"]);
  await undo.lastTurn();
  await undo.lastTurn();
  expect([read("a"), read("b"), fs.existsSync(at("c"))]).toEqual(["a\n", "b\n", false]);
});

test("the fixture of format 2 opens, with what was kept, undone, moved, committed and typed", async () => {
  const cwd = scratchFolder();
  const storage = copyStoredFixture("review-v2", scratchFolder(), cwd);
  const long = numbered(900, { 5: "mine", 100: "changed 100", 300: "changed 300" });
  const files = { long, moved: "OLD\n", done: "DONE\n", undone: "undone\n" };
  const { undo, listed, read, review } = reviewed(files, { cwd, storage, id: "format-2" });
  await review.settled();
  expect(listed()).toEqual(["edited long +1 -1", "edited moved +1 -1"]);
  await undo.redo();
  await undo.redo();
  expect(listed()).toEqual(["edited long +2 -2", "edited moved +1 -1", "edited undone +1 -1"]);
  await undo.lastTurn();
  expect(await undo.lastTurn()).toMatchObject({ committed: true, skipped: [] });
  expect(Object.keys(files).map(read)).toEqual([numbered(900, { 5: "mine" }), "old\n", "done\n", "undone\n"]);
});

test("a record of format 2 is only added to, and then says that it has format 3", async () => {
  const cwd = scratchFolder();
  const storage = copyStoredFixture("review-v2", scratchFolder(), cwd);
  const path = recordOf({ storage, session: { id: "format-2" } });
  const old = fs.readFileSync(path, "utf8");
  await reviewed({ moved: "OLD\n" }, { cwd, storage, id: "format-2" }).review.keep();
  expect(fs.readFileSync(path, "utf8").startsWith(`${old}{"format":4}\n`)).toBe(true);
});

test.each([
  ["as it is", (record) => record],
  ["if the lines of its keep no longer fit", (record) => record.replace('"start":1,"end":2', '"start":4,"end":5')],
])("the fixture of format 3 opens %s, with its hunks, permissions and wiped work", async (_, alter) => {
  const cwd = scratchFolder();
  const storage = copyStoredFixture("review-v3", scratchFolder(), cwd);
  const path = recordOf({ storage, session: { id: "format-3" } });
  fs.writeFileSync(path, alter(fs.readFileSync(path, "utf8")));
  const files = { long: numbered(20, { 2: "kept", 14: "open" }), notes: "notes\n" };
  const { undo, listed, read, at } = reviewed(files, { cwd, storage, id: "format-3" });
  await expect.poll(listed).toEqual(["deleted key +0 -1", "edited long +1 -1", "edited notes +0 -1"]);
  await undo.redo();
  expect(listed()).toContain("edited long +2 -2");
  await undo.wipe();
  expect(read("notes")).toBe("notes\nmine\n");
  await undo.files();
  expect(read("long")).toBe(numbered(20, { 2: "kept" }));
  if (process.platform !== "win32") expect(fs.statSync(at("key")).mode & 0o777).toBe(0o640);
});

test("a long list of ignored files is stored once, however many turns have it", async () => {
  const ignored = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`object-${at}.o`, ""]));
  const made = reviewed({ ".gitignore": "*.o\n", ...ignored });
  for (const text of ["one\n", "two\n"]) await made.run((agent, text) => agent.write("a", text), text);
  const record = fs.readFileSync(recordOf(made), "utf8");
  const copies = new Set(record.match(/"leftOutCopy":"\w+"/g));
  expect([copies.size, record.includes("object-7"), record.match(/"format":\d/g)?.at(-1)]).toEqual([
    1,
    false,
    '"format":4',
  ]);
});

test("the fixture of format 4 opens with its ignored files, and with no checkpoint if their list is lost", async () => {
  const cwd = scratchFolder();
  const folder = path.join(copyStoredFixture("review-v4", scratchFolder(), cwd), "sessions/format-4");
  async function leftOut() {
    const changes = new Changes(folder, cwd, { onError: expect.unreachable });
    await changes.loaded;
    expect(changes.ledger.turns).toHaveLength(1);
    return changes.ledger.checkpoints.map((each) => each.leftOut.toSorted());
  }
  expect(await leftOut()).toEqual([Array.from({ length: 201 }, (_, at) => `${at}.o`).sort()]);
  fs.rmSync(path.join(folder, "copies.pack"));
  expect(await leftOut()).toEqual([]);
});

test("the permissions that were stored for a running turn in format 1 are read", async () => {
  const folder = scratchFolder();
  const modes = new StartModes(path.join(copyStoredFixture("review-v3", scratchFolder(), folder), "sessions/format-3"));
  const turn = { id: "5a6702dd-aa6d-4c9d-ba61-566e7fc4238e" };
  await modes.recover(turn, [{ folder, leftOut: [] }]);
  expect(modes.of(turn, path.join(folder, "key"))).toEqual({ file: 0o640, folders: [] });
  expect(modes.of(turn, path.join(folder, "src/a"))).toEqual({ file: 0o644, folders: [0o700] });
});

test("a record from a newer version is refused and left as it is, and a damaged line costs only itself", async () => {
  const first = reviewed({ a: "a\n", b: "b\n" });
  await first.run(editBoth);
  const record = fs.readFileSync(recordOf(first), "utf8");
  function reopenWith(content) {
    const storage = copyOf(first.storage);
    fs.writeFileSync(recordOf({ ...first, storage }), content);
    return reviewed({}, { cwd: first.cwd, storage, id: first.session.id });
  }
  const future = record.replace('"format":4', '"format":5');
  const newer = reopenWith(future);
  await newer.run(() => {});
  await expect(newer.undo.lastTurn()).rejects.toThrow("newer ACP Host");
  expect(fs.readFileSync(recordOf(newer), "utf8")).toBe(future);

  const damaged = reopenWith(
    `\uFEFF${record.replace('"type":"change"', '"type":"cha').replaceAll("\n", "\r\n")}{"type":"ke`,
  );
  await expect.poll(damaged.listed).toEqual(["edited b +1 -1"]);
  expect(outline(damaged.session)).toEqual([expect.stringMatching(/Damaged lines .*: 1/)]);
});

test("a format 1 ledger opens with a kept hunk, an undone hunk, forgotten turns and a turn that was cut short", async () => {
  const [cwd, storage] = [scratchFolder(), scratchFolder()];
  const folder = path.join(storage, "sessions", "old");
  function copy(changes) {
    const id = createHash("sha256").update(numbered(9, changes)).digest("hex");
    writeFiles(folder, { [`copies/${id}`]: numbered(9, changes) });
    return { kind: "file", id };
  }
  const [a, b] = ["a", "b"].map((name) => path.join(cwd, name));
  const step = (before, after) => ({ before: copy(before), after: copy(after) });
  const [all, left] = [
    { 2: "kept", 5: "undone", 8: "open" },
    { 2: "kept", 8: "open" },
  ];
  const turn = { title: "Work", branches: [], cautions: [], undone: false };
  const ledger = {
    format: 1,
    turns: [
      { ...turn, id: "1", startedAt: 10, files: { [a]: { steps: [step({}, all)], named: true } } },
      { ...turn, id: "2", startedAt: 30, files: {} },
    ],
    open: { checkpoints: [], known: {} },
    pending: {
      [a]: { ...step({ 2: "kept" }, left), since: 10, partlyKept: true },
      [b]: { ...step({}, { 1: "long ago" }), since: 1, partlyKept: false },
    },
    cancelledOut: {},
    undos: [{ label: "a change to a", turns: [], since: 10, at: 20, files: { [a]: step(all, left) } }],
    untold: {},
  };
  writeFiles(folder, { "ledger.json": JSON.stringify(ledger) });
  const files = { a: numbered(9, left), b: numbered(9, { 1: "long ago" }) };
  const { listed, undo, read } = reviewed(files, { cwd, storage, id: "old" });
  await expect.poll(listed).toEqual(["edited a +1 -1", "edited b +1 -1"]);
  await undo.redo();
  expect([read("a"), listed()[0]]).toEqual([numbered(9, all), "edited a +2 -2"]);
  await undo.files();
  expect([read("a"), read("b")]).toEqual([numbered(9, { 2: "kept" }), numbered(9)]);
});

test("a large file that changes a little is stored once, and every state of it comes back", async () => {
  const folder = scratchFolder();
  const copies = new Copies(folder);
  const lines = Array.from({ length: 2000 }, (_, at) => `${createHash("sha256").update(`${at}`).digest("hex")}\xe9\n`);
  const states = Array.from({ length: 20 }, (_, at) =>
    Buffer.from(lines.fill(`${at}\n`, at * 90, at * 90 + 1).join(""), "latin1"),
  );
  const ids = [];
  for (const state of states) ids.push(copies.add(state, ids.at(-1)));
  await copies.save();
  const reopened = await new Copies(folder).open();
  expect(ids.every((id, at) => reopened.read(id).equals(states[at]))).toBe(true);
  expect(fs.statSync(path.join(folder, "copies.pack")).size).toBeLessThan(states[0].length);
});

test("a copy is known by git's id for it, in either object format, and only with the same mode", () => {
  const copies = new Copies(scratchFolder());
  const version = copies.keep({ kind: "file", bytes: Buffer.from("a\n") });
  for (const format of ["sha1", "sha256"]) {
    const cwd = scratchFolder();
    execFileSync("git", ["init", "--quiet", `--object-format=${format}`], { cwd });
    const stored = (input, mode = "100644") => ({
      mode,
      object: execFileSync("git", ["hash-object", "--stdin"], { cwd, input }).toString().trim(),
    });
    const files = [stored("a\n"), stored("b\n"), stored("a\n", "100755"), undefined];
    expect(files.map((file) => copies.isStoredAs(version, file))).toEqual([true, false, false, false]);
  }
});

test("an edit that is reported only once it is made is stored as a difference", async () => {
  const { run, storage, session } = reviewed({ "a.txt": numbered(5000) });
  const pack = path.join(path.dirname(recordOf({ storage, session })), "copies.pack");
  await run(editLine, [1, "first"]);
  const before = fs.statSync(pack).size;
  await run(editLine, [2, "second"]);
  expect(fs.statSync(pack).size - before).toBeLessThan(200);
});
