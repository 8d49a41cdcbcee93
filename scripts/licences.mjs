import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

/** The licence of each package that one of the bundled `files` comes from. */
export async function licenceNotices(files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = new Set(await Promise.all([...folders].map(noticeOf)));
  return ["ACP Host bundles these packages.\n", ...[...notices].sort()].join(`\n${"=".repeat(80)}\n`);
}

async function noticeOf(folder) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  if (!license && files.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), "utf8")));
  if (texts.length === 0) texts.push(`It comes without a licence file. Its terms are those of ${license}.\n`);
  return [`${name} ${version} (${license ?? "see below"})\n`, ...texts].join("\n");
}
