import { Reviews } from "../../src/host/review/reviews.ts";

/** The review of a session that has no agent, for a process of its own. The person agrees to all. */
export async function bareReview(cwd, storage) {
  const nothing = () => {};
  const session = {
    ...{ id: "killed", cwd, folders: [cwd], title: "", agentName: "", thread: { entries: [] }, view: { set: nothing } },
    ...{ onEvent: nothing, onDidChange: nothing, record: nothing, warn: console.error },
  };
  const theirs = async () => "theirs";
  const questions = { unnamed: async () => "all", overlap: theirs, overlaps: theirs };
  const review = new Reviews({ storage, questions }).add(session);
  await review.changes.idle();
  return review;
}
