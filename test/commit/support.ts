import { stageChanges } from "../../src/host/commit/stage.ts";
import { reviewed } from "../review/support.ts";
import { git } from "../review/workspace.ts";

/** A session in a repository. Unless `stage` is told otherwise, the person lets all in that has no known author. */
export function committing(cwd) {
  const session = reviewed({}, { cwd });
  const questions = [];
  const ask = (kind, answer) => async (about) => questions.push({ [kind]: about }) && answer;
  const stage = ({ repository = cwd, unknown = "all", unclear = [], alreadyStaged = false, beside = [] } = {}) =>
    stageChanges(
      session.review,
      {
        repository: async () => repository,
        unknown: async () => unknown,
        unclear: (files) => ask("unclear", unclear)(files.map(({ name, after }) => [name, `${after.bytes}`])),
        alreadyStaged: ask("alreadyStaged", alreadyStaged),
      },
      beside,
    );
  const staged = (name) => git(cwd, "show", `:${name}`);
  const status = () => git(cwd, "diff", "--cached", "--name-status", "--no-renames").trim().replace(/\s+/g, " ");
  async function uncommitted() {
    await session.noticed();
    const names = [];
    for await (const path of session.review.uncommitted.paths()) names.push(session.review.label(path));
    return names;
  }
  return { ...session, stage, questions, staged, status, uncommitted };
}
