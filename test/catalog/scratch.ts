import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder that lasts for one test, with a space and an accent in its name. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "acp agénts-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
