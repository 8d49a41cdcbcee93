import * as z from "zod/mini";
import { Ledger } from "./ledger.ts";
import { undoneFiles } from "./note.ts";
import { checkpoint, OUTSIDER, type RecordEvent, sameVersion, type Version, version } from "./record.ts";

const byPath = <T extends z.ZodMiniType>(value: T) => z.record(z.string(), value);
const step = z.object({ before: version, after: version });
const pendingFile = z.extend(step, { since: z.number(), partlyKept: z.boolean() });

/** Format 1 was one JSON file, which held the turns and, apart from them, what was left to review. */
export const ledgerOfFormat1 = z.object({
  format: z.literal(1),
  turns: z.array(
    z.object({
      id: z.string(),
      title: z.string(),
      startedAt: z.number(),
      files: byPath(z.object({ steps: z.array(step), named: z.boolean() })),
      branches: z.array(z.string()),
      cautions: z.array(z.string()),
      undone: z.boolean(),
    }),
  ),
  open: z.optional(z.object({ checkpoints: z.array(checkpoint), known: byPath(version) })),
  pending: byPath(pendingFile),
  cancelledOut: byPath(pendingFile),
  undos: z.array(
    z.object({ label: z.string(), turns: z.array(z.string()), files: byPath(step), since: z.number(), at: z.number() }),
  ),
  untold: byPath(z.string()),
});

type Old = z.infer<typeof ledgerOfFormat1>;

/** The events that lead to the same list, turns, undos and note. */
export function eventsOfFormat1(old: Old): RecordEvent[] {
  const events: RecordEvent[] = [];
  const ledger = new Ledger();
  function add(event: RecordEvent): void {
    events.push(event);
    ledger.apply(event);
  }
  const unreviewed = { ...old.cancelledOut, ...old.pending };
  function bringTo(path: string, after: Version, before = ledger.files.get(path)?.current ?? after): void {
    if (!ledger.files.has(path) || !sameVersion(before, after))
      add({ type: "change", path, before, after, author: OUTSIDER });
  }
  const undos = [...old.undos.entries()];
  function addUndosBefore(time: number): void {
    for (let next = undos[0]; next && next[1].at < time; next = undos[0]) {
      undos.shift();
      const [index, { files, ...undo }] = next;
      const writes = Object.entries(files).map(([path, write]) => ({ path, ...write }));
      add({ type: "undo", id: index + 1, ...undo, writes });
      add({ type: "wrote", unwritten: [] });
    }
  }

  const redoable = new Set(old.undos.flatMap(({ turns }) => turns));
  const turns = [...forgottenTurn(old), ...old.turns];
  for (const turn of turns) {
    const { id, title, startedAt: at, branches, cautions } = turn;
    const open = turn === old.turns.at(-1) ? old.open : undefined;
    addUndosBefore(at);
    add({ type: "turn", id, title, at, branches, checkpoints: open?.checkpoints ?? [] });
    // A turn that is undone for good has left nothing.
    const files = turn.undone && !redoable.has(id) ? [] : Object.entries(turn.files);
    for (const [path, { steps, named }] of files)
      for (const each of steps)
        add({ type: "change", path, ...each, author: { by: named ? "agent" : "unknown", turn: id } });
    // What an undo took back is listed again after Redo. Anything else that is not on the list was kept.
    const isUndone = (path: string): boolean =>
      undos.some(([, undo]) => path in undo.files && undo.since <= at && undo.at >= at);
    const kept = files.map(([path]) => path).filter((path) => !(at >= (unreviewed[path]?.since ?? Infinity)));
    const paths = kept.filter((path) => !isUndone(path));
    if (paths.length > 0) add({ type: "keep", paths });
    if (!open) add({ type: "end", checkpoints: [], cautions });
  }
  addUndosBefore(Infinity);

  for (const [path, file] of Object.entries(old.pending)) {
    bringTo(path, file.after);
    add({ type: "keep", paths: [path], upTo: file.before });
  }
  const rest = [...ledger.files.keys()].filter((path) => !(path in unreviewed));
  if (rest.length > 0) add({ type: "keep", paths: rest });
  for (const [path, known] of Object.entries(old.open?.known ?? {})) bringTo(path, known);

  const told = Object.fromEntries([...undoneFiles(ledger)].map(([{ path }, undone]) => [path, undone]));
  for (const path of Object.keys(old.untold)) told[path] = "untold";
  add({ type: "told", files: told });
  return events;
}

/** Format 1 dropped turns past the last 200, and went on listing their changes. */
function forgottenTurn({ turns, pending }: Old): Old["turns"] {
  const startedAt = turns[0]?.startedAt ?? Infinity;
  const older = Object.entries(pending).filter(([, { since }]) => since < startedAt);
  if (older.length === 0) return [];
  const files = older.map(([path, { before, after }]): [string, Old["turns"][number]["files"][string]] => {
    const next = turns.find(({ files }) => path in files)?.files[path]?.steps[0];
    return [path, { steps: [{ before, after: next?.before ?? after }], named: false }];
  });
  const since = older.reduce((latest, [, file]) => Math.max(latest, file.since), 0);
  const turn = { id: "earlier", title: "Earlier turns", startedAt: since, branches: [], cautions: [], undone: false };
  return [{ ...turn, files: Object.fromEntries(files) }];
}
