import { randomUUID } from "node:crypto";
import { isUnreviewed } from "../../core/review/lines.ts";
import { contentWithout, isDoubtful } from "../../core/review/versions.ts";
import type { Review } from "./review.ts";

/** Moves what is still to review to a session that has had no turn, as one turn. In `from` it then counts as kept. */
export async function handOver(from: Review, to: Review): Promise<void> {
  const [source, target] = [from.changes, to.changes];
  await source.run(async () => {
    const files = [...source.ledger.files.values()].filter((file) => source.isListed(file));
    if (files.length === 0) return;
    await target.run(async () => {
      const turn = randomUUID();
      const at = source.ledger.turns.find((each) => files.some((file) => each.files.has(file)))?.at ?? Date.now();
      target.record({
        type: "turn",
        id: turn,
        title: `Changes by ${from.session.agentName}`,
        at,
        checkpoints: [],
        branches: [],
      });
      await target.each("Listing", files, async (file) => {
        const weave = await source.weaves.of(file);
        const path = target.names.of(file.path);
        const base = target.copies.keep(source.weaves.stateOf(contentWithout(weave, isUnreviewed)));
        const known = target.change(path, base, source.weaves.stateOf(contentWithout(weave, isDoubtful)), {
          by: "agent",
          turn,
        });
        target.change(path, known, source.weaves.stateOf(weave.content()), { by: "unknown", turn });
      });
      target.record({ type: "end", checkpoints: [], cautions: [] });
      await to.tracker.catchUp([]);
      await target.save(true);
    });
    source.record({ type: "keep", paths: files.map(({ path }) => path) });
  });
}
