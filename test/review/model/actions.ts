import fs from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { switchTurns } from "../../../src/host/rewind/files.ts";
import { git } from "../workspace.ts";
import { linesOf, textOf } from "./world.ts";

const BOTH = ["one", "two"];
const state = (content) => ({ kind: "file", bytes: Buffer.from(content) });

/** What each step does to the real thing and to the model. `pick` chooses by the step's dice. */
export function actions(world, authors, pick, played, mishap) {
  const { id, review } = played;
  const running = () => world.sessions.filter(({ turn }) => turn).map((each) => each.id);
  const anyPath = () => pick(world.paths()) ?? join(world.cwd, "spare");

  function edited(content, newLine) {
    const lines = linesOf(content);
    const at = pick([...lines.keys(), lines.length]);
    const added = Array.from({ length: pick([0, 1, 1, 2]) }, newLine);
    const removed = lines.splice(at, pick(added.length > 0 ? [0, 1, 1, 2] : [1, 2]), ...added);
    for (const line of removed) authors.of(line).wasRemoved = true;
    return { text: textOf(lines), added, removed };
  }

  /** A line that one author removes can come back by another's undo, and is then that one's doing. */
  const removedBy = (lines, who) =>
    authors.unsure(
      lines,
      BOTH.filter((each) => each !== who),
    );

  async function startTurn() {
    if (played.turn) return;
    const undone = new Set(
      review.changes.ledger.undos.flatMap(({ writes }) => [...writes.keys()].map(({ path }) => basename(path))),
    );
    const note = await world.beginTurn(played);
    played.told = new Map(world.told[id]);
    for (const [, name, what] of note.matchAll(/- "(.*)": (.*)/g)) played.told.set(name, what.endsWith("undone"));
    for (const name of undone) expect(played.told.get(name), `the agent knows that ${name} is undone`).toBe(true);
    for (const path of world.paths())
      if (!undone.has(basename(path)))
        expect(played.told.get(basename(path)), `the agent knows that ${path} is back`).toBeFalsy();
  }

  async function agent() {
    await startTurn();
    const way = pick(["call", "call", "whole", "write", "shell", "shell", "create", "delete"]);
    const path = way === "create" ? join(world.cwd, `new${pick([1, 2])}`) : anyPath();
    const before = world.read(path);
    if (way === "delete") {
      for (const line of linesOf(before)) authors.of(line).wasRemoved = true;
      authors.unsure(linesOf(before), BOTH);
      return fs.rmSync(path, { force: true });
    }
    const isProven = way === "call" || way === "whole" || way === "write";
    const { text, added, removed } = edited(before, () =>
      authors.newLine("agent", isProven ? [id] : running(), isProven),
    );
    if (text === before) return;
    removedBy(removed, id);
    // A call that comes too late, or whose record is lost, proves nothing.
    if (mishap === "killed")
      authors.unsure(
        added,
        running().filter((each) => each !== id),
      );
    if (way === "write")
      return review
        .fileService()
        .write(path, text)
        .catch(({ message }) => expect(message).toMatch(/declined/));
    if (way === "whole") await world.notice();
    fs.writeFileSync(path, text);
    if (pick([true, false])) await world.notice();
    const isFragment = way === "call" && removed.length > 0 && added.length > 0;
    if (isFragment) world.report(played, path, { oldText: textOf(removed), newText: textOf(added) });
    else if (isProven) world.report(played, path, { oldText: way === "call" ? before : undefined, newText: text });
  }

  function type(path = anyPath()) {
    const { base = world.read(path), text: now = base } = world.documents.get(path) ?? {};
    if (base === undefined) return;
    const { text, removed } = edited(now, () => authors.newLine("person"));
    removedBy(removed);
    world.documents.set(path, { base, text });
  }

  /** The editor writes the file, and reports that later. */
  async function save() {
    if (world.documents.size === 0) type();
    const [path, { base, text } = {}] = pick([...world.documents]) ?? [];
    world.documents.delete(path);
    // The editor would refuse, and the person gives up their edits.
    if (path === undefined || world.read(path) !== base) return;
    fs.writeFileSync(path, text);
    if (pick([true, false])) type(path);
    if (pick([true, false])) await world.notice();
    if (mishap === "killed")
      authors.unsure(
        linesOf(text).filter((line) => !base.includes(line)),
        running(),
      );
    world.reviews.events.wrote({ path, before: state(base), after: state(text), by: "person" });
  }

  function terminal(sessions = running()) {
    const path = anyPath();
    const { text, removed } = edited(world.read(path), () => authors.newLine("person", sessions));
    removedBy(removed);
    fs.writeFileSync(path, text);
  }

  async function rename() {
    const [from, to] = [anyPath(), join(world.cwd, `moved${++world.moves}`)];
    if (!world.read(from) || world.documents.has(from)) return;
    function move() {
      fs.renameSync(from, to);
      for (const told of [...Object.values(world.told), ...world.sessions.map((each) => each.told)])
        told?.delete(basename(from));
    }
    // Killed before the move is on record, a running turn sees a new file.
    if (mishap === "killed") authors.unsure(linesOf(world.read(from)), BOTH);
    if (running().length === 0 && mishap === "none" && pick([true, false])) {
      // Git finds a move by likeness to the last checkpoint.
      await startTurn();
      await end();
      if (world.sessions.some((other) => other !== played && other.review.changes.fileAt(from)))
        authors.unsure(
          linesOf(world.read(from)),
          BOTH.filter((each) => each !== id),
        );
      return move();
    }
    let finish = () => {};
    await world.reviews.events.willOperate([from, to], new Promise((resolve) => (finish = resolve)));
    move();
    finish([{ from, to }]);
  }

  async function stash() {
    git(world.cwd, "add", "--all");
    if (!git(world.cwd, "stash").includes("Saved")) return;
    const documents = world.documents;
    world.documents = new Map();
    await world.notice();
    if (running().length === 0)
      for (const { review: each } of world.sessions) expect(each.files().filter(({ added }) => added > 0)).toEqual([]);
    git(world.cwd, "stash", "pop");
    await world.notice();
    world.documents = documents;
  }

  function commit() {
    world.commit();
    authors.committed = new Set(Object.values(world.disk()).flatMap(linesOf));
    // It counts as a keep, also of a line that one turn wrote and the next replaced.
    for (const each of BOTH) authors.keep(each, [], world);
  }

  async function keep() {
    const hunks = await authors.hunksOf(played);
    const hunk = pick(hunks);
    const extent = hunk ? pick(["hunk", "file", "all"]) : "all";
    const meant = extent === "hunk" ? [hunk] : hunks.filter(({ path }) => extent === "all" || path === hunk.path);
    await review.keep(
      extent === "all" ? undefined : review.pathsOf(hunk.path),
      extent === "hunk" ? hunk.id : undefined,
    );
    authors.keep(
      id,
      meant.flatMap(({ lines }) => lines),
      world,
    );
  }

  /** Checks what holds for every undo and redo. */
  async function restoring(action, isRedo) {
    const [before, inodes] = [world.view(), world.paths().map((path) => [path, fs.statSync(path).ino])];
    const disk = world.disk();
    world.asked = [];
    world.onDocumentAsked = () => {
      if (mishap === "killed" && !world.reopen && JSON.stringify(world.disk()) !== JSON.stringify(disk))
        world.reopen = world.kill();
    };
    const result = await action().catch((error) => {
      expect([mishap, error.code]).toEqual(["full", "ENOSPC"]);
      return { outcome: "cancelled" };
    });
    world.onDocumentAsked = () => {};
    await world.idle();
    if (result.outcome !== "done") expect([world.view(), world.disk()]).toEqual([before, disk]);
    else expect(result.skipped).toEqual([]);
    authors.checkLosses(before, world.view(), world.asked, isRedo);
    for (const [path, inode] of inodes) if (fs.existsSync(path)) expect(fs.statSync(path).ino).toBe(inode);
    const [then, now] = [disk, world.disk()].map((files) => Object.values(files).flatMap(linesOf));
    removedBy([...then.filter((line) => !now.includes(line)), ...now.filter((line) => !then.includes(line))], id);
    for (const line of then) if (!now.includes(line)) authors.of(line).wasRemoved = true;
    return { result, before, disk };
  }

  async function undo() {
    const hunks = await authors.hunksOf(played);
    const hunk = pick(hunks);
    const extent = pick(["all", "turn", "turn", "since", ...(hunk ? ["hunk", "hunk", "file"] : [])]);
    if (extent === "turn" || extent === "since") await end();
    const goesOn = review.changes.ledger.lastUndo?.unwritten.size > 0;
    const since = pick(review.changes.ledger.turns)?.id;
    const { result, before, disk } = await restoring(() => {
      if (extent === "turn" || (extent === "since" && !since)) return review.undo.lastTurn();
      if (extent === "since") return review.undo.since(since);
      return review.undo.files(
        extent === "all" ? undefined : review.pathsOf(hunk.path),
        extent === "hunk" ? hunk.id : undefined,
      );
    });
    if (!result.written?.length || mishap !== "none") return;
    const isWhole = world.asked.every(({ answer }) => answer !== "ours" && answer !== "known");
    if (isWhole && extent === "all") expect(review.files(), "the list after Undo All").toEqual([]);
    if (isWhole && extent === "hunk")
      expect(linesOf(world.read(hunk.path)).filter((line) => hunk.lines.includes(line))).toEqual([]);
    if (pick([true, false, false]) && isWhole && !goesOn) {
      const [then, left] = [before, world.view()].map((files) => Object.values(files).flatMap(linesOf));
      const overwritten = then.filter((line) => !left.includes(line) && authors.of(line).writer === "person");
      world.answers = { overlap: "theirs", overlaps: "theirs" };
      await restoring(() => review.undo.redo(), true);
      expect(world.disk(), "the disk after Redo").toEqual(disk);
      const now = Object.values(world.view()).flatMap(linesOf);
      expect(
        overwritten.filter((line) => !now.includes(line)),
        "what the undo overwrote, after Redo",
      ).toEqual([]);
    }
  }

  /** Back to before a turn, and perhaps on to the attempt that was left. */
  async function rewind() {
    await end();
    const ids = review.changes.ledger.turns.map((turn) => turn.id);
    const left = ids.slice(pick([...ids.keys()]));
    const switched = (...turns) =>
      restoring(
        async () => ({ outcome: (await switchTurns(review, ...turns)) ? "done" : "cancelled", skipped: [] }),
        turns[0].length > 0,
      );
    const isFirst = review.changes.ledger.undos.length === 0;
    const { result, disk } = await switched([], left);
    if (result.outcome !== "done" || !isFirst || mishap !== "none" || pick([true, false])) return;
    world.answers = { overlap: "theirs", overlaps: "theirs" };
    await switched(left, []);
    expect(world.disk(), "the disk after the return").toEqual(disk);
  }

  async function end() {
    if (!played.turn) return;
    await world.endTurn(played);
    await world.idle();
    world.told[id] = played.told;
  }

  async function crash() {
    const sessions = running();
    await world.kill()(() => pick([true, false]) && terminal(sessions));
  }

  const redo = () => restoring(() => review.undo.redo(), true);
  return { agent, end, type, save, terminal, rename, stash, commit, keep, undo, redo, rewind, crash };
}
