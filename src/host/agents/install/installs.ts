import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import lockfile from "proper-lockfile";
import * as z from "zod/mini";
import { logged } from "../../../base/log.ts";
import { isObject } from "../../../core/json.ts";
import { replaceFile } from "../../../platform/write-file.ts";
import type { Program } from "../catalog.ts";
import { readJsoncFile } from "../jsonc-file.ts";
import { type ProxySettings, proxyVariables } from "../proxy.ts";
import { SAFE_NAME } from "../registry.ts";
import type { InstallContext, InstallPlan, InstallProgress } from "./plan.ts";

const RECORD = "installed.json";
const FORMAT = 1;

const versionSchema = z.object({
  version: z.string(),
  /** This version's folder, beside the record. */
  folder: z.string(),
  /** Relative to `folder`. */
  command: z.string(),
  args: z.array(z.string()),
  env: z.record(z.string(), z.string()),
});
const recordSchema = z.object({ current: versionSchema, previous: z.optional(versionSchema) });

export type Installed = z.infer<typeof recordSchema>;

/**
 * The agents installed from the registry. Each version has a folder of its own, and one small record says which is in
 * use. The record is replaced last, so an install that fails or is killed changes nothing.
 */
export class Installs {
  constructor(
    private readonly root: string,
    private readonly proxy: () => ProxySettings = () => ({}),
  ) {}

  folderOf(id: string): string {
    if (!SAFE_NAME.test(id)) throw new Error(`"${id}" is not a registry id.`);
    return join(this.root, id);
  }

  /** A damaged record counts as no install, so that installing again repairs it. */
  async find(id: string): Promise<Installed | undefined> {
    const record = await readJsoncFile(join(this.folderOf(id), RECORD)).catch(
      logged(`The record of the install "${id}" is damaged`),
    );
    if (isObject(record) && Number(record.format) > FORMAT) {
      throw new Error(`"${id}" was installed by a newer ACP Host. Update the extension to use it.`);
    }
    return recordSchema.safeParse(record).data;
  }

  async program(id: string): Promise<Program | undefined> {
    const current = (await this.find(id))?.current;
    return (
      current && {
        command: join(this.folderOf(id), current.folder, current.command),
        args: current.args,
        env: current.env,
      }
    );
  }

  /** The version that was in use stays, for `rollBack`. */
  install(plan: InstallPlan, progress: InstallProgress): Promise<void> {
    const { id, version } = plan.agent;
    return this.#change(id, async (before) => {
      const folder = await mkdtemp(join(this.folderOf(id), `${version}-`));
      const program = await installInto(plan, folder, { ...progress, env: proxyVariables(this.proxy(), process.env) });
      progress.signal.throwIfAborted();
      const { args, env } = plan;
      const current = { version, folder: basename(folder), command: relative(folder, program), args, env };
      return { current, previous: before?.current.version === version ? before.previous : before?.current };
    });
  }

  /** Swaps the two versions, so doing it again goes forward again. */
  rollBack(id: string): Promise<void> {
    return this.#change(id, async (before) => {
      if (!before?.previous) throw new Error(`No other version of "${id}" is installed.`);
      return { current: before.previous, previous: before.current };
    });
  }

  remove(id: string): Promise<void> {
    return this.#change(id, async () => undefined);
  }

  async #change(id: string, change: (before: Installed | undefined) => Promise<Installed | undefined>): Promise<void> {
    const folder = this.folderOf(id);
    await mkdir(folder, { recursive: true });
    // A lock goes stale while the computer sleeps. That must not end the extension host, as the default would.
    const unlock = await lockfile
      .lock(folder, { onCompromised: logged(`The lock on ${folder} lapsed`) })
      .catch((error: NodeJS.ErrnoException) => {
        throw error.code === "ELOCKED" ? new Error(`"${id}" is being installed already. Wait for that to end.`) : error;
      });
    try {
      const record = await this.find(id);
      const present = await readdir(folder);
      // A record that cannot be read now may name any of these.
      let kept = !record && present.includes(RECORD) ? present : namesOf(record);
      try {
        const next = await change(record);
        if (next) await replaceFile(join(folder, RECORD), JSON.stringify({ format: FORMAT, ...next }, null, 2));
        else await rm(join(folder, RECORD), { force: true });
        kept = namesOf(next);
      } finally {
        await prune(folder, kept);
      }
    } finally {
      await unlock().catch(logged(`Unlocking ${folder} failed`));
    }
  }
}

/** The unpackers load only here, since starting an installed agent needs none. */
async function installInto(plan: InstallPlan, folder: string, progress: InstallContext): Promise<string> {
  if (plan.kind === "binary") return (await import("./binary.ts")).installBinary(plan.binary, folder, progress);
  const { installNpmPackage, installUvPackage } = await import("./packages.ts");
  return (plan.kind === "npx" ? installNpmPackage : installUvPackage)(plan, folder, progress);
}

function namesOf(record: Installed | undefined): string[] {
  return [RECORD, record?.current.folder, record?.previous?.folder].filter((name) => name !== undefined);
}

/** Deletes all else. Windows keeps a program that is running; the next change tries again. */
async function prune(folder: string, kept: string[]): Promise<void> {
  for (const name of await readdir(folder)) {
    if (!kept.includes(name))
      await rm(join(folder, name), { recursive: true, force: true }).catch(logged(`${name} is left in ${folder}`));
  }
}
