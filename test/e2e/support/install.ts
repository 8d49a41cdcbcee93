import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findEditor } from "../../../scripts/editor/find.mjs";
import { packageHelper } from "../../../scripts/editor/helper-extension.mjs";
import { installPackages } from "../../../scripts/editor/profile.mjs";
import { root, vsix } from "../../../scripts/paths.mjs";
import { run } from "../../../scripts/run.mjs";

/** Packages the extension and installs it once. Each editor then starts with a copy of that installation. */
export default async function install() {
  const profile = await mkdtemp(join(tmpdir(), "acp-host-"));
  const [editor, probe] = await Promise.all([
    findEditor(),
    packageHelper("test/e2e/support/probe", profile),
    run(process.execPath, ["scripts/package.mjs"], { cwd: root }),
  ]);
  await installPackages(editor, profile, [vsix, probe]);
  process.env.ACP_HOST_INSTALLED = join(profile, "extensions");
  return () => rm(profile, { recursive: true, force: true });
}
