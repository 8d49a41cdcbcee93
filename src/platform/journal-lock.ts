import { readFile, rm, unlink, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/** How long a lock stands when its owner no longer renews it, but cannot be shown to be dead. */
const STALE_MS = 30_000;
const RETRY_MS = 100;

export type Unlock = () => Promise<void>;

export interface LockOptions {
  /** How long to wait for another owner, such as the window that a reload is still closing. */
  waitMs: number;
  /** Called if another process took the lock over. Nothing may be written after it. */
  onLost(): void;
}

/** Takes the right to write `path`, or gives `undefined` if a live process keeps it. */
export async function lockJournal(path: string, { waitMs, onLost }: LockOptions): Promise<Unlock | undefined> {
  const { lock } = (await import("proper-lockfile")).default;
  const ownerPath = ownerPathOf(path);
  for (const deadline = Date.now() + waitMs; ; await sleep(RETRY_MS)) {
    if (await ownerIsDead(path)) await breakLock(path, ownerPath);
    try {
      const release = await lock(path, {
        realpath: false,
        stale: STALE_MS,
        update: STALE_MS / 6,
        onCompromised: onLost,
      });
      // Without this note, say on a full disk, a killed owner's lock only takes longer to lapse.
      await writeFile(ownerPath, `${process.pid} ${hostname()}`, { mode: 0o600 }).catch(() => {});
      let held = true;
      return async () => {
        if (!held) return;
        held = false;
        await rm(ownerPath, { force: true });
        await release().catch(() => {});
      };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
      if (Date.now() >= deadline) return undefined;
    }
  }
}

/** Only one process can remove the owner's note, so only one goes on to remove the lock. */
async function breakLock(path: string, ownerPath: string): Promise<void> {
  try {
    await unlink(ownerPath);
  } catch {
    return;
  }
  await rm(`${path}.lock`, { recursive: true, force: true });
}

function ownerPathOf(path: string): string {
  return `${path}.owner`;
}

/** The process that last locked `path` ended without unlocking it. */
export async function ownerIsDead(path: string): Promise<boolean> {
  const [, pid, host] = /^(\d+) (.*)$/.exec(await readFile(ownerPathOf(path), "utf8").catch(() => "")) ?? [];
  if (host !== hostname()) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
