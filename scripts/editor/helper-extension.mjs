import { basename, join } from "node:path";
import { root } from "../paths.mjs";
import { run } from "../run.mjs";

/** Packages the small extension in the project's folder `source` into `destination`, and resolves to the file. */
export async function packageHelper(source, destination) {
  const file = join(destination, `${basename(source)}.vsix`);
  const lenient = ["--no-dependencies", "--allow-missing-repository", "--allow-star-activation", "--skip-license"];
  const vsce = join(root, "node_modules/@vscode/vsce/vsce");
  await run(process.execPath, [vsce, "package", "-o", file, ...lenient], { cwd: join(root, source) });
  return file;
}
