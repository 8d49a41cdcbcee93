import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findEditor } from "../../../scripts/editor/find.mjs";
import { installPackages } from "../../../scripts/editor/profile.mjs";
import { root, vsix } from "../../../scripts/paths.mjs";
import { run } from "../../../scripts/run.mjs";

/** Packages the extension and installs it once. Each editor then starts with a copy of that installation. */
export default async function install() {
  const [editor] = await Promise.all([findEditor(), run(process.execPath, ["scripts/package.mjs"], { cwd: root })]);
  const profile = await mkdtemp(join(tmpdir(), "acp-host-"));
  await installPackages(editor, profile, [vsix]);
  process.env.ACP_HOST_INSTALLED = join(profile, "extensions");
  return () => rm(profile, { recursive: true, force: true });
}
