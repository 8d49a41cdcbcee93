import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ownNode, startProcess } from "../../src/platform/process.ts";

assert.equal(process.platform, "win32", "Run these with npm run test:windows.");

/** For `skip`, on a test of what Wine cannot do. */
export const notUnderWine = (lacking) => Boolean(process.env.WINEPREFIX) && `Wine has no ${lacking}`;

/** The checkout, which scripts/test-windows.mjs names. */
export const project = process.argv[2];

const root = mkdtempSync(join(realpathSync.native(tmpdir()), "acp hôst "));
after(() => rmSync(root, { recursive: true, force: true, maxRetries: 10 }));

/** A new folder that holds `files`, with a space and an accent in its path. */
export function folder(files = {}) {
  const path = mkdtempSync(join(root, "f"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content);
  }
  return path;
}

/** A script and a shim for it that, like npm's, finds `node` by its name and passes on `%*`. */
export const withShim = (name, source) => ({
  [`${name}.cmd`]: `@ECHO off\r\nnode "%~dp0\\lib\\${name}.mjs" %*\r\n`,
  [`lib/${name}.mjs`]: source,
});

export const pathWith = (first) => ({ PATH: `${first};${process.env.PATH}` });

export async function outputOf(options) {
  const child = await startProcess(options);
  child.stdin.end();
  const [stdout, stderr, exit] = await Promise.all([text(child.stdout), text(child.stderr), child.exited]);
  assert.equal(exit.code, 0, stderr);
  return stdout.trim();
}

/** Starts host.ts, which is bundled beside the suite. */
export async function startHost(journal = join(folder(), "journal")) {
  const host = await startProcess({ ...ownNode, args: [join(import.meta.dirname, "host.mjs"), journal] });
  return { host, agentPid: Number((await once(host.stdout, "data"))[0]) };
}

export async function until(check) {
  for (const deadline = Date.now() + 30_000; !(await check()); await sleep(50)) {
    assert.ok(Date.now() < deadline, `Still false: ${check}`);
  }
}
