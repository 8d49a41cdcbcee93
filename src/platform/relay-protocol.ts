import type { Socket } from "node:net";
import type { PrivateSocket } from "./private-socket.ts";
import type { ProcessExit, ProcessPlan } from "./process.ts";
import type { Tree } from "./process-tree.ts";

/**
 * A relay can meet a window of a later release. Raise this when an old relay would no longer do for one. The framing,
 * and `version` and `proof` in the hello, stay as they are.
 */
export const RELAY_VERSION = 1;

/** The id of the agent's own process. Every other is a command that it runs through `terminal/*`. */
export const AGENT = "agent";

/** What a relay prints as it starts. A window sends `token` to be let in, and knows the relay by `proof`. */
export interface RelayAddress {
  path: string;
  token: string;
  proof: string;
}

export interface KeptProcess extends Pick<Tree, "marker" | "roots"> {
  id: string;
  pid: number;
  /** What the window said of it at its start. */
  label: unknown;
  /** How many characters of a command's output are no longer held. */
  skipped: number;
}

export type ToolAddress = Pick<PrivateSocket, "bridge" | "token">;

/** The first message to each window. All that is held of each process's output follows it. */
export interface Hello {
  type: "hello";
  version: number;
  proof: string;
  values: Record<string, unknown>;
  /** As given by the last `trim`. */
  base: unknown;
  /** The notes since then, and how many came before them. */
  notes: unknown[];
  notesBefore: number;
  /** How many lines the agent has written so far. */
  lines: number;
  /** False if some of the agent's output since then has been dropped. */
  isWhole: boolean;
  processes: KeptProcess[];
  toolConnections: number[];
}

export type FromRelay =
  | Hello
  /** Another window is attached. */
  | { type: "busy"; proof: string }
  /** Answers the message that had this number as its `call`. */
  | { type: "reply"; call: number; result?: unknown; error?: string }
  | { type: "started"; process: KeptProcess }
  /** All the output of a command comes as `stderr`. */
  | { type: "stdout" | "stderr" | "stdoutEnd"; id: string }
  | { type: "exit"; id: string; exit: ProcessExit }
  | { type: "toolOpen" | "toolData" | "toolClose"; id: number };

export type ToRelay = { call?: number } /** Of a command's output, at least the last `keep` characters are held. */ & (
  | { type: "start"; id: string; plan: ProcessPlan; keep: number; label?: unknown }
  /** Starts a program that waits for its `input`. It becomes the agent if that has the same plan. */
  | { type: "startAhead"; plan: ProcessPlan }
  /** The relay has the note if, and only if, the agent has the text. */
  | { type: "write"; note?: unknown }
  | { type: "stop"; id: string; graceMs?: number | undefined }
  | { type: "forget"; id: string }
  | { type: "set"; key: string; value: unknown }
  /** The journal has the agent's first `lines` lines, and `base` takes the place of those and of the first `notes`. */
  | { type: "trim"; lines: number; notes: number; base: unknown }
  /** How long to go on without a window. When that time is up, the last words go to the file, and the agent gets `farewell`. */
  | { type: "outlive"; ms: number; farewell: string; lastWordsFile: string }
  | { type: "listenForTools" }
  | { type: "toolData" | "toolClose"; id: number }
  | { type: "end"; graceMs?: number | undefined }
);

const PREFIX_BYTES = 8;
const NO_BODY = Buffer.alloc(0);

/** A message is two lengths, its JSON, and a body of any bytes. */
export function sendMessage(socket: Socket, message: FromRelay | ToRelay, body: Buffer | string = NO_BODY): void {
  const head = Buffer.from(" ".repeat(PREFIX_BYTES) + JSON.stringify(message));
  head.writeUInt32BE(head.length - PREFIX_BYTES, 0);
  head.writeUInt32BE(Buffer.byteLength(body), 4);
  socket.cork();
  socket.write(head);
  socket.write(body);
  socket.uncork();
}

/** What is no message, or what `take` throws on, closes the socket. */
export function readMessages<Message>(socket: Socket, take: (message: Message, body: Buffer) => void): void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = PREFIX_BYTES;
  const read = (chunk: Buffer): void => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let rest = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    for (needed = PREFIX_BYTES; rest.length >= PREFIX_BYTES && !socket.destroyed; needed = PREFIX_BYTES) {
      const bodyStart = PREFIX_BYTES + rest.readUInt32BE(0);
      needed = bodyStart + rest.readUInt32BE(4);
      if (rest.length < needed) break;
      take(JSON.parse(rest.toString("utf8", PREFIX_BYTES, bodyStart)), rest.subarray(bodyStart, needed));
      rest = rest.subarray(needed);
    }
    chunks = rest.length > 0 ? [rest] : [];
    held = rest.length;
  };
  socket.on("data", (chunk: Buffer) => {
    try {
      read(chunk);
    } catch (error) {
      socket.destroy(error as Error);
    }
  });
}
