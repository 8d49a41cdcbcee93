import { messageOf } from "../../core/errors.ts";
import { normalized } from "../../core/files/text-style.ts";
import { type Call, counted, MOST_ROWS } from "./call.ts";
import { caution, locate, type Target } from "./navigation.ts";
import type { Rewrite, Spot } from "./workbench.ts";

export async function rename(call: Call, { new_name, ...target }: Target & { new_name: string }): Promise<string> {
  const { review, workbench } = call.services;
  const newName = new_name.trim();
  if (!/^\S+$/.test(newName)) throw new Error("`new_name` must be one name.");
  const spot = await atDefinition(call, await onlyMeaning(call, target));
  const rewrites = await workbench.language.planRename(spot, newName);
  if (rewrites.length === 0) throw new Error("The language's rename gave no edits, so nothing was changed.");
  const files = review.fileService();
  const expectUnchanged = async (): Promise<void> => {
    for (const { path, before } of rewrites)
      if (normalized(await files.read(path, {})) !== normalized(before))
        throw new Error(`${call.label(path)} has changed meanwhile, so nothing was renamed. Try again.`);
  };
  // Nobody is asked about a rename that could not be made.
  await expectUnchanged();
  await expectInReach(call, rewrites);

  const title = `Rename ${target.symbol} to ${newName}`;
  const content = rewrites.map(
    ({ path, before, after }) => ({ type: "diff", path, oldText: before, newText: after }) as const,
  );
  await call.withConsent({ title, kind: "edit", content }, async () => {
    await expectUnchanged();
    for (const [done, { path, after }] of rewrites.entries()) {
      await files.write(path, after).catch((error) => {
        const written =
          done > 0 ? `Only these were changed:\n${list(call, rewrites.slice(0, done))}` : "Nothing was changed.";
        throw new Error(`${call.label(path)} could not be written: ${messageOf(error)} ${written}`);
      });
    }
  });
  const done = `Renamed ${target.symbol} to ${newName} in ${counted(rewrites.length, "file")}. Read one again before you edit it.`;
  return [done, list(call, rewrites), ...(await caution(call, spot))].join("\n");
}

/** A guess is good enough for a look, but not for an edit. */
async function onlyMeaning(call: Call, target: Target): Promise<Spot> {
  const meanings = new Map<string, Spot>();
  const spots = await locate(call, target);
  for (const spot of spots) {
    const [found] = await call.services.workbench.language.definitions(spot);
    const key = JSON.stringify(found);
    if (found && !meanings.has(key)) meanings.set(key, spot);
  }
  const [first = spots[0], ...others] = meanings.values();
  if (first && (others.length === 0 || target.line !== undefined)) return first;
  const lines = [...meanings.values()].map(({ line }) => line + 1).join(", ");
  throw new Error(`"${target.symbol}" means different things on lines ${lines}. Give \`line\` to say which.`);
}

/** At a use of an import, TypeScript would only give it an alias in that one file. */
async function atDefinition(call: Call, spot: Spot): Promise<Spot> {
  const { language } = call.services.workbench;
  const nameAt = async ({ path, line, column }: Spot): Promise<string | undefined> =>
    (await language.text(path))
      .split(/\r\n?|\n/)
      [line]?.slice(column)
      .match(/^[\p{L}\p{N}_$]+/u)?.[0];
  const [definition] = await language.definitions(spot);
  if (!definition || (await call.access(definition.path)) !== "open") return spot;
  return (await nameAt(definition)) === (await nameAt(spot)) ? definition : spot;
}

/** A language's rename reaches every project that its server knows. */
async function expectInReach(call: Call, rewrites: readonly Rewrite[]): Promise<void> {
  for (const { path } of rewrites) {
    const access = await call.access(path);
    if (access === "denied") throw new Error("The rename reaches a file that the user has a rule against reading.");
    if (access === "outside")
      throw new Error(`The rename reaches ${path}, outside the session's folders, so nothing was changed.`);
  }
}

function list(call: Call, rewrites: readonly Rewrite[]): string {
  const cut = rewrites.length > MOST_ROWS ? [`[Cut: ${counted(rewrites.length - MOST_ROWS, "more file")}.]`] : [];
  return [...rewrites.slice(0, MOST_ROWS).map(({ path }) => call.label(path)), ...cut].join("\n");
}
