import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { isMissing } from "../../platform/real-path.ts";
import type { FileState } from "./file-state.ts";
import type { Version } from "./ledger.ts";

/** One session's copies of the files that it changed, each named by its SHA-256. */
export class Copies {
  constructor(private readonly folder: string) {}

  async add(bytes: Buffer): Promise<string> {
    const id = createHash("sha256").update(bytes).digest("hex");
    if (existsSync(join(this.folder, id))) return id;
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFileAtomic(join(this.folder, id), bytes, { mode: 0o600, fsync: false });
    return id;
  }

  async read(id: string): Promise<Buffer> {
    if (!/^[0-9a-f]{64}$/.test(id)) throw new Error(`"${id}" is not the id of a copy.`);
    return readFile(join(this.folder, id)).catch((error) => {
      throw isMissing(error) ? new Error("The copy of this file has been pruned or deleted.") : error;
    });
  }

  async keep({ kind, bytes }: FileState): Promise<Version> {
    return { kind, id: hasCopy(kind) ? await this.add(bytes) : bytes.toString() };
  }

  async load({ kind, id }: Version): Promise<FileState> {
    return { kind, bytes: hasCopy(kind) ? await this.read(id) : Buffer.from(id) };
  }
}

function hasCopy(kind: FileState["kind"]): boolean {
  return kind !== "absent" && kind !== "uncopied";
}
