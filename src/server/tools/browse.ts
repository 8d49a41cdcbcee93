import { readdir } from "node:fs/promises";
import * as z from "zod";
import type { Tool } from "../agent.ts";
import { defineTool, textResult } from "./define.ts";
import { boundPath, linesOf, pathInput, readText, shortPath } from "./files.ts";

const MAX_ENTRIES = 1000;
const MAX_LINES = 2000;
const MAX_CHARACTERS = 200_000;

export const listTool = (): Tool =>
  defineTool({
    name: "list",
    description: "List a folder. Names of folders end in a slash.",
    kind: "read",
    input: z.object({ path: pathInput.default(".") }),
    preview: ({ path }) => ({ title: path === "." ? "List the workspace" : `List ${path}` }),
    async run({ path }, { session }) {
      const entries = await readdir(await boundPath(path, session), { withFileTypes: true });
      const names = entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name)).sort();
      const more = names.length > MAX_ENTRIES ? [`[${names.length - MAX_ENTRIES} more are not shown]`] : [];
      return textResult([...names.slice(0, MAX_ENTRIES), ...more].join("\n"));
    },
  });

export const readTool = (): Tool =>
  defineTool({
    name: "read",
    description: `Read up to ${MAX_LINES} lines of a text file.`,
    kind: "read",
    input: z.object({ path: pathInput, line: z.int().min(1).default(1).describe("The first line to read") }),
    async preview({ path, line }, { session }) {
      const file = await boundPath(path, session);
      return { title: `Read ${shortPath(file, session)}`, locations: [{ path: file, line }] };
    },
    async run({ path, line }, { session }) {
      const text = await readText(await boundPath(path, session));
      if (text === undefined) throw new Error(`There is no file ${path}.`);
      const lines = linesOf(text);
      if (line > lines.length) throw new Error(`${path} has only ${lines.length} lines.`);
      const rest = lines.slice(line - 1);
      const shown = rest.slice(0, MAX_LINES).join("\n").slice(0, MAX_CHARACTERS);
      if (shown.length === rest.join("\n").length) return textResult(shown);
      return textResult(`${shown}\n[Cut at line ${line + shown.split("\n").length - 1} of ${lines.length}]`);
    },
  });
