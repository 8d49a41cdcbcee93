import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findEditor } from "../../../scripts/editor/find.mjs";
import { installPackages } from "../../../scripts/editor/profile.mjs";
import { root, vsix } from "../../../scripts/paths.mjs";
import { run } from "../../../scripts/run.mjs";

/** Packages the extension and installs it once. Each editor then starts with a copy of that installation. */
export default async function install() {
  const profile = await mkdtemp(join(tmpdir(), "acp-host-"));
  const probe = join(profile, "probe.vsix");
  const lenient = ["--no-dependencies", "--allow-missing-repository", "--allow-star-activation", "--skip-license"];
  const [editor] = await Promise.all([
    findEditor(),
    run(process.execPath, ["scripts/package.mjs"], { cwd: root }),
    run(process.execPath, [join(root, "node_modules/@vscode/vsce/vsce"), "package", "-o", probe, ...lenient], {
      cwd: join(root, "test/e2e/support/probe"),
    }),
  ]);
  await installPackages(editor, profile, [vsix, probe]);
  process.env.ACP_HOST_INSTALLED = join(profile, "extensions");
  return () => rm(profile, { recursive: true, force: true });
}
