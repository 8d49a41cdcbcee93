import { type ProcessExit, type RunningProcess, startPlanned } from "../platform/process.ts";
import type { Tree } from "../platform/process-tree.ts";
import { AGENT, type FromRelay, type KeptProcess, type ToRelay } from "../platform/relay-protocol.ts";
import { Ahead } from "./ahead.ts";
import { Backlog, TextTail } from "./backlog.ts";
import { gatherer } from "./gatherer.ts";

interface Kept {
  process: RunningProcess;
  label: unknown;
  /** Both outputs of a command, or the agent's stderr. */
  tail: TextTail;
  exit?: ProcessExit;
}

/** The agent and the commands that it runs, with what the next window needs of their output. */
export class Processes {
  readonly backlog = new Backlog();
  readonly ahead = new Ahead();
  readonly #kept = new Map<string, Kept>();
  #reader: "reads" | "isBehind" | "isAway" = "reads";

  constructor(private readonly tell: (message: FromRelay, body?: Buffer | string) => void) {}

  get all(): KeptProcess[] {
    return [...this.#kept].map(([id, kept]) => describe(id, kept));
  }

  async start({ id, plan, keep, label }: ToRelay & { type: "start" }): Promise<void> {
    const process = await (id === AGENT ? this.ahead.take(plan) : startPlanned(plan));
    const kept: Kept = { process, label, tail: new TextTail(keep) };
    this.#kept.set(id, kept);
    this.tell({ type: "started", process: describe(id, kept) });
    for (const stream of id === AGENT ? [process.stderr] : [process.stdout, process.stderr])
      stream.setEncoding("utf8").on("data", (text: string) => {
        kept.tail.add(text);
        this.tell({ type: "stderr", id }, text);
      });
    if (id === AGENT) this.#followAgent(process);
    else process.stdin.end();
    void process.exited.then((exit) => {
      kept.exit = exit;
      this.tell({ type: "exit", id, exit });
    });
  }

  write(text: Buffer | string): void {
    this.#kept.get(AGENT)?.process.stdin.write(text);
  }

  async stop(id: string, graceMs: number | undefined): Promise<void> {
    await this.#kept.get(id)?.process.stop(graceMs);
  }

  /** Only the agent has the time to leave by itself. */
  async stopAll(graceMs: number | undefined): Promise<void> {
    const stops = [...this.#kept.keys()].map((id) => this.stop(id, id === AGENT ? graceMs : 0));
    await Promise.all([...stops, this.ahead.stop()]);
  }

  forget(id: string): void {
    this.#kept.delete(id);
  }

  /** Tells a new window all that is held. The agent comes last, since the window may take its time over that. */
  retell(): void {
    for (const [id, { process, tail, exit }] of [...this.#kept].reverse()) {
      this.tell({ type: "stderr", id }, tail.text);
      if (id === AGENT) for (const chunk of this.backlog.chunks) this.tell({ type: "stdout", id }, chunk);
      if (id === AGENT && process.stdout.closed) this.tell({ type: "stdoutEnd", id });
      if (exit) this.tell({ type: "exit", id, exit });
    }
  }

  /** Processes wait for a window that is behind, as they would on a pipe. With none, the agent waits once the backlog is full. */
  pace(reader: "reads" | "isBehind" | "isAway"): void {
    if (reader === this.#reader) return;
    this.#reader = reader;
    for (const { process } of this.#kept.values())
      for (const stream of [process.stdout, process.stderr]) stream[reader === "isBehind" ? "pause" : "resume"]();
  }

  #followAgent(agent: RunningProcess): void {
    const { backlog } = this;
    const gather = gatherer();
    agent.stdout.on("data", (chunk: Buffer) => {
      backlog.add(chunk);
      this.tell({ type: "stdout", id: AGENT }, chunk);
      gather(chunk);
      if (!backlog.isFull) return;
      if (this.#reader === "isAway") agent.stdout.pause();
      else backlog.makeRoom();
    });
    agent.stdout.on("close", () => this.tell({ type: "stdoutEnd", id: AGENT }));
    // What an agent leaves behind ends with it, also while no window sees that.
    void agent.exited.then(() => this.stopAll(0));
  }
}

function describe(id: string, { process, label, tail }: Kept): KeptProcess {
  const { marker, roots } = process.tree as Tree;
  return { id, pid: process.pid, marker, roots, label, skipped: tail.skipped };
}
