import { createVSIX } from "@vscode/vsce";
import { root, vsix } from "./paths.mjs";
import { run } from "./run.mjs";

await run(process.execPath, ["esbuild.mjs"], { cwd: root, stdio: "inherit" });
await createVSIX({
  cwd: root,
  packagePath: vsix,
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
