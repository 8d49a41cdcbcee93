import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { driveEditor } from "../../../scripts/editor/drive.mjs";
import { schemaProblems } from "../../support/fake-agent.ts";
import { Editor } from "./editor.ts";

export { type Editor, expect };

interface LaunchOptions {
  /** Written to the workspace first, by relative path. */
  files?: Record<string, string | Uint8Array>;
  settings?: Record<string, unknown>;
  /** Laid over the editor's environment. */
  env?: Record<string, string | undefined>;
  /** A folder or a `.code-workspace` file to open in place of the workspace; null for an empty window. */
  open?: string | null;
  /** False leaves Workspace Trust on. */
  trusted?: boolean;
}

interface Fixtures {
  /** An empty folder outside the workspace. */
  scratch: string;
  /** An empty folder, which the editor opens. */
  workspace: string;
  /** Starts an editor that has the package installed. It is closed when the test ends. */
  launch: (options?: LaunchOptions) => Promise<Editor>;
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  scratch: async ({}, use) => {
    const parent = await realpath(await mkdtemp(join(tmpdir(), "acp-host-")));
    await mkdir(join(parent, "scratch"));
    await use(join(parent, "scratch"));
    await rm(parent, { recursive: true, force: true, maxRetries: 10 });
  },

  workspace: async ({ scratch }, use) => {
    const folder = join(scratch, "..", "project");
    await mkdir(folder);
    await use(folder);
  },

  launch: async ({ workspace }, use, info) => {
    const editors: Editor[] = [];
    await use(async ({ files = {}, open = workspace, ...options } = {}) => {
      for (const [path, content] of Object.entries(files)) {
        await mkdir(dirname(join(workspace, path)), { recursive: true });
        await writeFile(join(workspace, path), content);
      }
      const driven = await driveEditor({ ...options, target: open, extensions: process.env.ACP_HOST_INSTALLED });
      const editor = new Editor(driven, workspace);
      editors.push(editor);
      await editor.ready();
      return editor;
    });
    for (const [index, editor] of editors.entries()) {
      if (info.status !== info.expectedStatus) {
        await editor.saveEvidence(info.outputPath(`editor-${index}`));
        console.log(`On the screen when "${info.title}" failed:\n${await editor.describe()}`);
      }
      await editor.close();
    }
    expect(await schemaProblems(), "messages that the schema does not allow").toEqual([]);
  },
});
