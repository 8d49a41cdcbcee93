// This is bundled into one file, which Node reads whole as it starts. So an update may remove the extension's folder.
import { randomBytes } from "node:crypto";
import { listenPrivately } from "../platform/private-socket.ts";
import type { RelayAddress } from "../platform/relay-protocol.ts";
import { Relay } from "./relay.ts";

async function main(): Promise<void> {
  const proof = randomBytes(32).toString("hex");
  const { path, token, close } = await listenPrivately((socket) => void relay.admit(socket));
  const relay: Relay = new Relay(proof, () => close().finally(() => process.exit(0)));
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => void relay.end(0));

  const address: RelayAddress = { path, token, proof };
  // A window that has gone meanwhile never attaches, which ends the relay.
  process.stdout.on("error", () => {}).write(`${JSON.stringify(address)}\n`);
}

void main();
