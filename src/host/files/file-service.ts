import { isUtf8 } from "node:buffer";
import { mkdir, readFile, stat } from "node:fs/promises";
import { dirname, isAbsolute } from "node:path";
import { withoutBom } from "../../base/bom.ts";
import type { FileService } from "../../core/agent.ts";
import { NotFoundError } from "../../core/errors.ts";
import { normalized, styledLike } from "../../core/files/text-style.ts";
import { splitLines } from "../../core/review/hunks.ts";
import { merge } from "../../core/review/merge.ts";
import { isMissing, realPath } from "../../platform/real-path.ts";
import { whenFree, writeInPlace } from "../../platform/write-file.ts";
import { type AskOverlap, type DiskChange, type Documents, followDisk, mergeUnsaved } from "./documents.ts";

export interface FileServiceOptions {
  documents: Documents;
  askOverlap: AskOverlap;
  /** Wraps each write to disk. `carried` is the file with the unsaved edits that the agent's text brings along. */
  track?: (
    path: string,
    text: { bytes: Buffer; carried: Buffer | undefined },
    write: () => Promise<void>,
  ) => Promise<void>;
}

export const TEXT_FILE_BYTES = 16 * 2 ** 20;

/** `fs/read_text_file` and `fs/write_text_file` for one session. */
export function createFileService({ documents, askOverlap, track }: FileServiceOptions): FileService {
  /** The unsaved text that the agent last read, for each file. */
  const seen = new Map<string, string>();

  async function read(path: string, { line, limit }: Parameters<FileService["read"]>[1]): Promise<string> {
    const file = await resolve(path);
    let text = (await documents.unsaved(file))?.text;
    if (text === undefined) {
      seen.delete(file);
      const bytes = await readText(file);
      if (!bytes) throw new NotFoundError(`${path} does not exist.`);
      text = withoutBom(bytes.toString());
    } else seen.set(file, text);
    if (line === undefined && limit === undefined) return text;
    const start = Math.max(line ?? 1, 1) - 1;
    return splitLines(text)
      .slice(start, limit === undefined ? undefined : start + limit)
      .join("");
  }

  async function write(path: string, content: string): Promise<void> {
    const file = await resolve(path);
    const before = (await readText(file)) ?? Buffer.alloc(0);
    const encode = (text: string): Buffer => Buffer.from(styledLike(before.toString(), text));
    const change: DiskChange = { before, after: encode(content), seen: seen.get(file) };

    const document = await documents.unsaved(file);
    const forced = document && (await mergeUnsaved(document, change, "theirs"));
    const prefer = forced?.conflict
      ? await askOverlap({ path: file, cause: "write", yours: normalized(document?.text ?? ""), changed: forced.text })
      : "ours";
    if (!prefer) throw new Error(`${path} has unsaved edits to the same lines, and the user declined the write.`);

    async function writeDisk(): Promise<void> {
      await mkdir(dirname(file), { recursive: true });
      await writeInPlace(file, change.after);
    }
    const unsaved = change.seen === undefined ? undefined : normalized(change.seen);
    const carries =
      unsaved !== undefined &&
      merge(normalized(before.toString()), unsaved, normalized(content), "theirs").text === normalized(content);
    const carried = carries ? encode(unsaved) : undefined;
    await (track ? track(file, { bytes: Buffer.from(change.after), carried }, writeDisk) : writeDisk());
    await followDisk(
      documents,
      file,
      change,
      "ours",
      prefer === "theirs" ? normalized(document?.text ?? "") : undefined,
    );
    seen.delete(file);
    await documents.reloaded(file);
  }

  return { read, write };
}

function resolve(path: string): Promise<string> {
  if (!isAbsolute(path)) throw new Error(`"${path}" is not an absolute path.`);
  return realPath(path);
}

/** Undefined if there is no such file. Other encodings are refused, since writing one back would corrupt it. */
async function readText(file: string): Promise<Buffer | undefined> {
  try {
    const stats = await stat(file);
    if (!stats.isFile()) throw new Error(`${file} is not a file.`);
    if (stats.size > TEXT_FILE_BYTES) throw new Error(`${file} is larger than ${TEXT_FILE_BYTES / 2 ** 20} MiB.`);
    const bytes = await whenFree(() => readFile(file));
    if (!isUtf8(bytes)) throw new Error(`${file} is not UTF-8 text.`);
    return bytes;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}
