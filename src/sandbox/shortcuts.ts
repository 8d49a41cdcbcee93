// Every process in the sandbox waits for the runtime to start, so it is spared the work whose result we do not need.
// None of this changes what the sandbox refuses, and the probe comes after all of it.

import type { ChildProcess, SpawnSyncOptions } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { existsSync } from "node:fs";
import * as modules from "node:module";

/** `folder` is the runtime's. Call this before it is loaded. */
export function takeShortcuts(folder: string, programs: Record<string, string>): void {
  const require = modules.createRequire(`${folder}/`);
  // A sandbox can write nowhere near this cache. Older versions of Node have none, and fail on the runtime.
  (modules as { enableCompileCache?(folder: string): void }).enableCompileCache?.(`${folder}/.cache`);
  // An import reads each export, and these three would load a whole HTTP client.
  for (const name of ["WebSocket", "CloseEvent", "MessageEvent"]) Reflect.deleteProperty(require("node:http"), name);
  // This large library is used only to look into TLS, which we never ask for.
  const forge = require.resolve("node-forge");
  require.cache[forge] = Object.assign(new modules.Module(forge), { loaded: true, exports: { asn1: {}, pki: {} } });
  answerLookups(require("node:child_process"), programs);
  waitForBridge();
}

/** The runtime would start a process to find each program, and one to word a warning about bubblewrap's version. */
function answerLookups(processes: typeof import("node:child_process"), programs: Record<string, string>): void {
  const { spawnSync } = processes;
  function answer(command: string, args: string[] = [], options?: SpawnSyncOptions): unknown {
    const [first = ""] = args;
    if (command === "which" && programs[first]) return { status: 0, stdout: programs[first] };
    return command === programs.bwrap && first === "--version" ? { status: 1 } : spawnSync(command, args, options);
  }
  Object.assign(processes, { spawnSync: answer });
  modules.syncBuiltinESMExports();
}

/**
 * The runtime looks for the socket of its bridge at once, and after that only each 100 ms or more, while the bridge
 * needs about 5. So this holds the process, for no longer than that, until the socket is there.
 */
function waitForBridge(): void {
  subscribe("child_process", (message) =>
    // A process is announced before it has its arguments.
    queueMicrotask(() => {
      const socket = /^UNIX-LISTEN:(.*\.sock),/.exec(
        (message as { process: ChildProcess }).process.spawnargs?.[1] ?? "",
      );
      const clock = new Int32Array(new SharedArrayBuffer(4));
      for (let ms = 0; socket && ms < 100 && !existsSync(socket[1] as string); ms++) Atomics.wait(clock, 0, 0, 1);
    }),
  );
}
