import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { midTurn, reviewed } from "./support.ts";
import { snapshot } from "./workspace.ts";

const TEXTS = ["lf.txt", "crlf.txt"];
const OTHERS = ["a", "b é", "deep/c", "deep/er/d"];

const other = fc.constantFrom(...OTHERS);
const lineEdit = (who) =>
  fc.record({
    who: fc.constant(who),
    type: fc.constantFrom("replace", "insert", "remove"),
    name: fc.constantFrom(...TEXTS),
    at: fc.nat(20),
  });
const edit = fc.oneof(
  { arbitrary: lineEdit("agent"), weight: 3 },
  { arbitrary: lineEdit("person"), weight: 3 },
  fc.record({ type: fc.constant("write"), name: other, bytes: fc.oneof(fc.uint8Array(), fc.string()) }),
  fc.record({ type: fc.constant("delete"), name: other }),
  fc.record({ type: fc.constant("rename"), name: other, to: other }),
  fc.record({ type: fc.constant("chmod"), name: fc.constantFrom(...TEXTS, ...OTHERS) }),
);

/** Each text has a half for the agent and one for the person, so the right result of an undo is known without a merge. */
function render(name, { agent, person }) {
  const lines = [...agent, "middle \xe9", ...person];
  return Buffer.from(
    name === "crlf.txt" ? `\xef\xbb\xbf\r\n${lines.join("\r\n")}\r\n` : `${lines.join("\n")}\nno end`,
    "latin1",
  );
}

test("undo and redo give the exact bytes, whatever the agent and the person did", async () => {
  const { run, undo, cwd, at, save, review, asked } = reviewed({ a: "a\n", "deep/c": Buffer.from([0, 1, 2]) });
  const halves = Object.fromEntries(TEXTS.map((name) => [name, { agent: ["a1", "a2"], person: ["p1", "p2"] }]));
  for (const name of TEXTS) fs.writeFileSync(at(name), render(name, halves[name]));
  let serial = 0;

  async function make({ who, type, name, ...rest }) {
    const file = at(name);
    if (who) {
      const lines = halves[name][who];
      lines.splice(
        rest.at % (lines.length + 1),
        type === "insert" ? 0 : 1,
        ...(type === "remove" ? [] : [`new ${++serial}`]),
      );
      if (who === "person") await save(name, render(name, halves[name]));
      else fs.writeFileSync(file, render(name, halves[name]));
      return;
    }
    fs.mkdirSync(at("deep/er"), { recursive: true });
    if (type === "write") fs.writeFileSync(file, rest.bytes);
    else if (!fs.existsSync(file)) return;
    else if (type === "delete") fs.rmSync(file);
    else if (type === "rename") fs.renameSync(file, at(rest.to));
    else fs.chmodSync(file, fs.statSync(file).mode ^ 0o111);
  }

  async function check(turns, later, keep, from) {
    const starts = [];
    for (const edits of turns) {
      const start = { files: snapshot(cwd), halves: structuredClone(halves) };
      // To a checkpoint, whatever writes during a turn without the editor's word is the agent.
      const { gate, reached, open } = midTurn();
      const turn = run((agent, gate) => agent.pause(gate), gate);
      await reached();
      for (const each of edits) await make(each);
      open();
      starts.push({ ...start, id: await turn });
    }
    for (const each of later) await make(each);
    if (keep) await review.keep();
    const after = snapshot(cwd);

    /** The files as at that start, with all that the person has done since. */
    function expected(start) {
      const files = { ...start.files };
      for (const name of TEXTS) {
        const bytes = render(name, { agent: start.halves[name].agent, person: halves[name].person });
        files[name] = files[name].slice(0, 2) + bytes.toString("latin1");
      }
      return files;
    }

    const chosen = starts[from % starts.length];
    const listed = review.files().flatMap(({ path }) => review.pathsOf(path));
    const undos = [await undo.since(chosen.id)];
    if (!keep && chosen === starts[0]) expect(listed.sort()).toEqual((undos[0].written ?? []).toSorted());
    expect(snapshot(cwd)).toEqual(expected(chosen));
    undos.push(await undo.files());
    expect(snapshot(cwd)).toEqual(expected(keep ? chosen : starts[0]));
    expect(review.files()).toEqual([]);
    for (const { written } of undos) if (written?.length > 0) await undo.redo();
    expect(snapshot(cwd)).toEqual(after);
    expect([...asked.overlap, ...asked.overlaps]).toEqual([]);
    await review.keep();
  }

  const turns = fc.array(fc.array(edit, { maxLength: 8 }), { minLength: 1, maxLength: 3 });
  const later = fc.array(lineEdit("person"), { maxLength: 2 });
  await fc.assert(fc.asyncProperty(turns, later, fc.boolean(), fc.nat(2), check), {
    seed: Number(process.env.SEED ?? 4),
    numRuns: Number(process.env.RUNS ?? 20),
    // The runs share one folder, so a failure cannot be shrunk.
    endOnFailure: true,
  });
});
