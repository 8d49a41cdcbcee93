import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { chmod, mkdir, realpath, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../../core/errors.ts";
import { findCommand } from "../../../platform/process.ts";
import { whenFree } from "../../../platform/write-file.ts";
import { download } from "../download.ts";
import type { BinaryDistribution } from "../registry.ts";
import { assertInside, unpackerFor } from "./archive.ts";
import type { InstallProgress } from "./plan.ts";

const DOWNLOAD_LIMIT_MIB = 2048;

/** Downloads, checks and unpacks a binary distribution into `folder`, and gives the path of its program. */
export async function installBinary(
  binary: BinaryDistribution,
  folder: string,
  progress: InstallProgress,
): Promise<string> {
  const files = join(folder, "files");
  const named = resolve(files, binary.cmd.replaceAll("\\", "/"));
  assertInside(files, named, binary.cmd);
  // The registry may leave out the ending, without which Windows runs nothing.
  const lacksEnding = process.platform === "win32" && !/\.(exe|com|cmd|bat)$/i.test(named);
  const unpack = unpackerFor(binary.archive);

  const downloaded = join(folder, "download");
  const sha256 = await save(binary.archive, downloaded, progress);
  if (binary.sha256 !== undefined && binary.sha256.toLowerCase() !== sha256) {
    throw new Error(`The download has the SHA-256 ${sha256}, but the registry gives ${binary.sha256}. It was deleted.`);
  }

  progress.report("Unpacking");
  await mkdir(unpack ? files : dirname(named), { recursive: true });
  const move = (): Promise<void> => rename(downloaded, lacksEnding ? `${named}.exe` : named);
  await (unpack ? unpack(downloaded, files, progress.signal) : whenFree(move)).catch((error) => {
    throw new Error(`Cannot unpack ${binary.archive}: ${messageOf(error)}`);
  });
  await whenFree(() => rm(downloaded, { force: true }));

  const program = (lacksEnding && (await findCommand(named))) || named;
  const target = await realpath(program).catch(() => {
    throw new Error(`The archive does not hold ${binary.cmd}, the program that the registry names.`);
  });
  assertInside(await realpath(files), target, binary.cmd);
  await chmod(target, 0o755);
  return program;
}

/** Resolves to the SHA-256 of what was saved. */
async function save(url: string, path: string, { signal, report }: InstallProgress): Promise<string> {
  const hash = createHash("sha256");
  const megabytes = (bytes: number): number => Math.round(bytes / 1e6);
  const onProgress = (bytes: number, total?: number): void =>
    report(`Downloaded ${megabytes(bytes)}${total ? ` of ${megabytes(total)}` : ""} MB`);
  report("Connecting");
  await pipeline(async function* () {
    for await (const chunk of download(url, { limitMiB: DOWNLOAD_LIMIT_MIB, signal, onProgress })) {
      hash.update(chunk);
      yield chunk;
    }
  }, createWriteStream(path));
  return hash.digest("hex");
}
