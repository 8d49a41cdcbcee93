import { spawn } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { abortable } from "../../core/abort.ts";
import { marked, ownNode } from "../../platform/process.ts";
import type { Hello, RelayAddress } from "../../platform/relay-protocol.ts";
import { RelayConnection } from "./connection.ts";
import type { RelayRecord } from "./records.ts";

export const START_MS = 10_000;

/** A relay that has no agent yet, and so ends with this window. */
export interface LaunchedRelay {
  process: Omit<RelayRecord, "session" | "work" | "cwd">;
  address: RelayAddress;
  opened: [RelayConnection, Hello];
}

export async function launchRelay(script: string): Promise<LaunchedRelay> {
  const marker = `${randomUUID()}/`;
  // The clock that Windows stamps a process with can lag by one tick.
  const startedAt = Date.now() - 16;
  // It must not belong to this window's trees, so `startProcess` is of no use. Certificates would only slow its start.
  const child = spawn(ownNode.command, [script], {
    cwd: tmpdir(),
    env: { ...process.env, ...ownNode.env, ...marked(marker), NODE_OPTIONS: "", NODE_EXTRA_CA_CERTS: "" },
    stdio: ["ignore", "pipe", "ignore"],
    detached: true,
    windowsHide: true,
  });
  child.unref();
  const printed = new Promise<Buffer>((resolve, reject) => {
    child.on("error", reject).on("exit", (code) => reject(new Error(`It ended with exit code ${code}.`)));
    child.stdout.once("data", resolve);
  });
  try {
    const line = await abortable(printed, AbortSignal.timeout(START_MS));
    const address: RelayAddress = JSON.parse(`${line}`);
    const started = { id: randomBytes(6).toString("hex"), pid: child.pid as number, startedAt, marker };
    return {
      process: { ...started, path: address.path },
      address,
      opened: await RelayConnection.open(address, marker),
    };
  } catch (error) {
    child.kill();
    throw error;
  } finally {
    child.stdout.destroy();
  }
}
