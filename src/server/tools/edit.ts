import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import * as z from "zod";
import { withoutBom } from "../../base/bom.ts";
import { writeInPlace } from "../../platform/write-file.ts";
import type { SessionState, Tool } from "../agent.ts";
import { defineTool, textResult } from "./define.ts";
import { boundPath, pathInput, readText, shortPath } from "./files.ts";

const input = z.object({
  path: pathInput,
  oldText: z.string().describe("Must occur exactly once in the file. Empty to create the file."),
  newText: z.string(),
});

function replaceOnce(text: string, { path, oldText, newText }: z.infer<typeof input>): { after: string; at: number } {
  // The read tool shows every line end as LF, so an edit is spelt that way too.
  const crlf = (fragment: string): string => fragment.replace(/\r?\n/g, "\r\n");
  const useCrlf = text.includes("\r\n") && text.includes(crlf(oldText));
  const [from, to] = useCrlf ? [crlf(oldText), crlf(newText)] : [oldText, newText];
  const at = text.indexOf(from);
  if (at < 0) throw new Error(`${path} does not hold the text to replace.`);
  if (text.includes(from, at + 1)) throw new Error(`${path} holds that text more than once. Give more of it.`);
  return { after: text.slice(0, at) + to + text.slice(at + from.length), at };
}

/** Works from the file as it is now, so what the person changed while deciding is kept. */
async function planEdit(edit: z.infer<typeof input>, session: SessionState) {
  const path = await boundPath(edit.path, session);
  const before = await readText(path);
  const text = before ?? "";
  if (withoutBom(text) && !edit.oldText) throw new Error(`${edit.path} exists already. Give the text to replace.`);
  if (before === undefined && edit.oldText) throw new Error(`There is no file ${edit.path}.`);
  const { after, at } = edit.oldText ? replaceOnce(text, edit) : { after: text + edit.newText, at: 0 };
  return {
    path,
    after,
    created: before === undefined,
    diffs: [{ path, oldText: before === undefined ? null : withoutBom(before), newText: withoutBom(after) }],
    locations: [{ path, line: after.slice(0, at).split("\n").length }],
  };
}

export const editTool = (): Tool =>
  defineTool({
    name: "edit",
    description: "Replace one piece of text in a file, or create a file.",
    kind: "edit",
    needsApproval: true,
    input,
    async preview(edit, { session }) {
      const { path, created, diffs, locations } = await planEdit(edit, session);
      return { title: `${created ? "Create" : "Edit"} ${shortPath(path, session)}`, diffs, locations };
    },
    async run(edit, { session }) {
      const { path, after, created, diffs, locations } = await planEdit(edit, session);
      await mkdir(dirname(path), { recursive: true });
      await writeInPlace(path, Buffer.from(after));
      return { ...textResult(`${created ? "Created" : "Edited"} ${shortPath(path, session)}.`), diffs, locations };
    },
  });
