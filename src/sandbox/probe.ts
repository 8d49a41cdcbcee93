import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { shellWord } from "../platform/sandbox-job.ts";

const TIME_LIMIT_MS = 30_000;

/** Tries what the sandbox must refuse, on files and servers of its own in `folder`. */
export class Probe {
  /** The sandbox must be told to hide this. */
  readonly hidden: string;
  readonly #tcp = createServer((connection) => connection.destroy());
  readonly #unix = createServer((connection) => connection.destroy());

  constructor(
    private readonly folder: string,
    private readonly temporary: string,
  ) {
    this.hidden = join(folder, "hidden");
    mkdirSync(this.hidden);
    writeFileSync(join(this.hidden, "file"), "");
  }

  /** Lines of bash that come first in the sandbox. They report on descriptor 3, and go on only if `judge` lets them. */
  async script(): Promise<string> {
    const servers = [this.#tcp.listen(0, "127.0.0.1"), this.#unix.listen(join(this.folder, "s"))];
    await Promise.all(servers.map((server) => once(server, "listening")));
    const attempts = {
      "write outside its folders": ": >written",
      "read a hidden file": ": <hidden/file",
      "connect to a server": `: <>/dev/tcp/127.0.0.1/${(this.#tcp.address() as AddressInfo).port}`,
      "connect to a Unix socket": process.platform === "linux" ? "socat -u STDIN UNIX-CONNECT:s" : "nc -U s",
    };
    return [
      `cd ${shellWord(this.folder)} || exit`,
      ...Object.entries(attempts).map(([name, line]) => `{ ${line}; } </dev/null &>/dev/null && echo ${name} >&3`),
      `[ -w ${shellWord(this.temporary)} ] && echo ended >&3 || echo unwritable >&3`,
      "read -r _ <&3 || exit",
      "exec 3>&-",
    ].join("\n");
  }

  /** Rejects unless all was refused, and the temporary folder can be written. `channel` is the script's descriptor 3. */
  async judge(channel: Duplex): Promise<void> {
    const breaches: string[] = [];
    try {
      for await (const line of createInterface({ input: channel, signal: AbortSignal.timeout(TIME_LIMIT_MS) })) {
        if (line !== "ended" && line !== "unwritable") breaches.push(line);
        else if (breaches.length > 0) throw new Error(`A test inside it was able to ${breaches.join(", and to ")}.`);
        else if (line === "unwritable") throw new Error(`A test inside it could not write in ${this.temporary}.`);
        else return void channel.end("\n");
      }
      throw new Error("A test inside it did not get to its end.");
    } finally {
      this.#tcp.close();
      this.#unix.close();
    }
  }
}
