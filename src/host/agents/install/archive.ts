import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { UnpackSync } from "tar/unpack";
import unbzip2 from "unbzip2-stream";
import yauzl from "yauzl";

type Unpack = (archive: string, folder: string, signal: AbortSignal) => Promise<void>;

const LIMIT = { bytes: 8 * 2 ** 30, entries: 200_000 };

/** Chooses by the ending of the address. Gives nothing for a bare program. */
export function unpackerFor(url: string): Unpack | undefined {
  const name = url.replace(/[?#].*/, "").toLowerCase();
  if (name.endsWith(".zip")) return unzip;
  if (/\.(tar\.gz|tgz)$/.test(name)) return untar(createGunzip);
  if (/\.(tar\.bz2|tbz2)$/.test(name)) return untar(unbzip2);
  const [unsupported] = /\.(dmg|pkg|deb|rpm|msi|tar|xz|zst|7z|gz|bz2)$/.exec(name) ?? [];
  if (unsupported)
    throw new Error(`A ${unsupported} file cannot be unpacked. Install the agent yourself, then add its command.`);
  return undefined;
}

export function assertInside(folder: string, path: string, name: string): void {
  const way = relative(folder, path);
  if (way.split(sep)[0] === ".." || isAbsolute(way)) throw new Error(`"${name}" leads outside the agent's folder.`);
}

/** Gives a function that counts each entry's size, and throws once the archive is too large. */
function budget(): (bytes: number) => void {
  const left = { ...LIMIT };
  return (bytes) => {
    left.bytes -= bytes;
    if (left.bytes < 0 || --left.entries < 0) throw new Error("The archive holds over 8 GiB or 200,000 files.");
  };
}

function untar(decompressor: () => NodeJS.ReadWriteStream): Unpack {
  return async (archive, folder, signal) => {
    const count = budget();
    const filter = (_path: string, entry: { size: number }): boolean => {
      count(entry.size);
      return true;
    };
    // Strict mode refuses paths and links that leave `cwd`. It is synchronous so that no write follows a failure.
    const tar = new UnpackSync({ cwd: folder, strict: true, preserveOwner: false, filter });
    tar.on("error", (error) => {
      throw error;
    });
    const write = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
      for await (const chunk of chunks) tar.write(chunk);
      tar.end();
    };
    await pipeline(createReadStream(archive), decompressor(), new PassThrough(), write, { signal });
  };
}

const FILE_TYPE = 0o170000;
const SYMBOLIC_LINK = 0o120000;

/** The reader refuses absolute names and `..`, and checks each entry against its stated size. */
async function unzip(archive: string, folder: string, signal: AbortSignal): Promise<void> {
  const count = budget();
  const links = new Map<string, string>();
  const zip = await yauzl.openPromise(archive);
  for await (const entry of zip.eachEntry()) {
    signal.throwIfAborted();
    count(entry.uncompressedSize);
    const path = resolve(folder, entry.fileName);
    const isFolder = entry.fileName.endsWith("/");
    await mkdir(isFolder ? path : dirname(path), { recursive: true });
    if (isFolder) continue;

    const mode = entry.externalFileAttributes >>> 16;
    const content = await zip.openReadStreamPromise(entry);
    if ((mode & FILE_TYPE) === SYMBOLIC_LINK) links.set(path, await text(content));
    else await pipeline(content, createWriteStream(path, { mode: mode & 0o111 ? 0o755 : 0o644 }), { signal });
  }
  // Links come after every file and folder, so nothing is written through one.
  for (const [path, target] of links) {
    assertInside(folder, resolve(dirname(path), target), relative(folder, path));
    await symlink(target, path);
  }
}
