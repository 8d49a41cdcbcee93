import { logged } from "../../base/log.ts";
import { Serial } from "../../base/serial.ts";
import { Emitter } from "../../core/emitter.ts";
import type { Masker } from "../../core/masker.ts";
import type { RunningCommand } from "../../core/running/messages.ts";
import { endedWithAgent, nameOf } from "../../core/running/wording.ts";
import type { ToolEntry } from "../../core/thread/entries.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { findTool, hasOwnWork } from "../../core/thread/thread.ts";
import { isFinished } from "../../core/thread/update.ts";
import { outputEnd } from "../../core/transcript/output.ts";
import { plainOutput } from "../../core/transcript/terminal-text.ts";
import { endMembers } from "../../platform/process-members.ts";
import { send, type Tree } from "../../platform/process-tree.ts";
import type { Session } from "../sessions/session.ts";
import type { Terminals } from "../terminals/terminals.ts";
import { Calls } from "./calls.ts";
import { type Found, findJobs } from "./look.ts";
import { readOutput } from "./output.ts";

const TICK_MS = 500;
/** While nothing changes, each wait for the next look is twice the last, up to this. */
const LONGEST_WAIT_MS = 16_000;
/** A wait is at least this many times as long as the last look took, which on Windows can be a second. */
const WAIT_PER_LOOK = 10;
const STOP_TRIES = 3;
const GLIMPSE = { lines: 12, characters: 2000 };
const WHOLE_OUTPUT = 1024 * 1024;

/** Asks whether to do `action`, such as "Rewind", though it ends these commands. */
export type ConfirmEnding = (action: string, commands: RunningCommand[]) => Promise<boolean>;

/**
 * The commands that a session's agent has left running. It looks at the system after a call has ended that could have
 * left one, and then from time to time while one runs. Otherwise it has no timer and reads nothing.
 */
export class Running {
  readonly #calls = new Calls();
  readonly #looks = new Serial();
  readonly #looked = new Emitter();
  readonly onDidLook = this.#looked.on;
  #terminals: Terminals | undefined;
  /** What is known of the agent's process. A new process begins with none of it. */
  #process: { tree: Tree | undefined; firstPromptAt: number; found: Found[]; isBlind?: boolean } | undefined;
  /** The processes that answered a signal at the last look. Those of another user never do. */
  #alive: number[] = [];
  #timer: NodeJS.Timeout | undefined;
  #nextLookAt = Infinity;
  #waitMs = TICK_MS;
  #restUntil = 0;

  constructor(
    private readonly session: Session,
    private readonly masker: Masker,
    private readonly confirm: ConfirmEnding,
  ) {
    session.onEvent((event, changed) => this.#onEvent(event, changed));
    session.onDidChange(() => session.connection || session.relay || this.#onAgentGone());
  }

  /** As of the last look. A command that its turn still waits for is left out, unless it serves something. */
  get commands(): RunningCommand[] {
    return this.#left().map((job) => this.#describe(job));
  }

  /** Without a look: something ran at the last one, or a command has ended since that may have left something. */
  get mayBeLeft(): boolean {
    const { found = [], isBlind = false } = this.#process ?? {};
    return isBlind || found.length + this.#calls.all.length > 0 || this.#started().some(({ exit }) => !exit);
  }

  /** The agent has outlived its window. What that window knew tells its commands from its helpers. */
  rejoin(): void {
    const { session } = this;
    const {
      firstPromptAt = Date.now(),
      found = [],
      calls = [],
      at = Date.now(),
    } = session.carried.get("running") ?? {};
    this.#process = { tree: session.relay?.earlier?.agent.tree, firstPromptAt, found };
    this.#calls.restore(calls, (id) => findTool(session.thread, id), at);
    this.#lookAt(Date.now());
  }

  dispose(): void {
    if (!this.session.relay?.tape.isLeft) return;
    this.#process = undefined;
    clearTimeout(this.#timer);
  }

  /** The terminals of the agent's next process. */
  watch(terminals: Terminals): Terminals {
    this.#terminals = terminals;
    return terminals;
  }

  /** Looks at the system now. */
  async look(): Promise<RunningCommand[]> {
    await this.#looks.run(() => this.#look());
    return this.commands;
  }

  /** Whether ending the agent could end a command. Where the system lists no processes, any command may have left one. */
  async mayHaveAny(): Promise<boolean> {
    return (await this.look()).length > 0 || this.#process?.isBlind === true;
  }

  /** For what ends the agent's process. It asks only if something runs. */
  async mayEnd(action: string): Promise<boolean> {
    const commands = await this.look();
    return commands.length === 0 || this.confirm(action, commands);
  }

  async stop(id: string): Promise<void> {
    await this.look();
    const job = this.#left().find((each) => each.id === id);
    if (!job) return;
    const name = nameOf(this.#describe(job));
    let left: Found | undefined = job;
    // A script can start its next program just as it is ended.
    for (let tries = 0; left; tries++) {
      if (tries === STOP_TRIES) throw new Error(`${name} could not be stopped. End it in a terminal.`);
      await (left.terminal ? left.terminal.process.stop(0) : endMembers(left.members));
      await this.look();
      left = this.#left().find((each) => each.id === id);
    }
    this.session.record({ type: "notice", severity: "quiet", title: `You stopped ${name}` });
  }

  async output(id: string): Promise<string | undefined> {
    const job = this.#left().find((each) => each.id === id);
    const output = job && (await this.#output(job, WHOLE_OUTPUT));
    return output && plainOutput(output);
  }

  #onEvent({ type }: ThreadEvent, changed: number[]): void {
    const { session } = this;
    const endsOwnWork = (type === "ownGoal" || type === "ownWork") && !hasOwnWork(session.thread);
    if (type !== "tool" && type !== "turnEnd" && type !== "prompt" && !(endsOwnWork && this.#process)) return;
    // What an agent replays as it opens a session did not run now.
    if (!session.live) return;
    this.#process ??= { tree: session.tree, firstPromptAt: Date.now(), found: [] };
    let hasEnded = type === "turnEnd" || endsOwnWork;
    let isCarried = Date.now() - (session.carried.get("running")?.at ?? 0) < 1000;
    for (const index of changed) {
      const tool = session.thread.entries[index];
      if (tool?.type !== "tool" || tool.byPerson) continue;
      if (this.#calls.note(tool)) hasEnded = true;
      if (this.#calls.has(tool)) isCarried = false;
    }
    if (!isCarried) this.#carry();
    if (!hasEnded || this.#calls.all.length + this.#process.found.length + this.#started().length === 0) return;
    this.#waitMs = TICK_MS;
    this.#lookAt(Date.now());
  }

  #onAgentGone(): void {
    if (!this.#process) return;
    const ended = this.#left().filter(({ members }) => members.some(({ pid }) => send(pid, 0)));
    const commands = ended.map((job) => this.#describe(job));
    this.#process = undefined;
    this.#calls.clear();
    this.#carry();
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.session.view.set("running", undefined);
    if (commands.length > 0) this.session.record(endedWithAgent(commands));
  }

  #lookAt(time: number): void {
    this.#nextLookAt = Math.min(this.#nextLookAt, time);
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.#looks.run(() => this.#tick()).catch(logged("What is running could not be listed"));
    }, TICK_MS).unref();
  }

  /** Asking whether a process is still there costs far less than a look, so an end shows at once. */
  async #tick(): Promise<void> {
    if (!this.#process) return;
    const hasLostOne = this.#alive.some((pid) => !send(pid, 0));
    const now = Date.now();
    if ((hasLostOne || now >= this.#nextLookAt) && now >= this.#restUntil) return this.#look();
    if (this.session.visible) await this.#publish();
    if (this.#nextLookAt < Infinity) this.#lookAt(Infinity);
  }

  async #look(): Promise<void> {
    const process = this.#process;
    if (!process) return;
    const startedAt = Date.now();
    const calls = this.#calls.all;
    this.#nextLookAt = Infinity;
    const places = { agent: process.tree, terminals: this.#started(), calls, firstPromptAt: process.firstPromptAt };
    const { found, isBlind } = await findJobs(places, process.found);
    if (process !== this.#process) return;
    process.found = found;
    this.#alive = found.flatMap(({ members }) => members.map(({ pid }) => pid)).filter((pid) => send(pid, 0));
    process.isBlind = isBlind && (process.isBlind || calls.length > 0);
    this.#calls.forgetBefore(startedAt);
    this.#restUntil = Date.now() + Math.min(LONGEST_WAIT_MS, (Date.now() - startedAt) * WAIT_PER_LOOK);
    if (found.length > 0) this.#lookAt(Date.now() + this.#waitMs);
    this.#waitMs = Math.min(LONGEST_WAIT_MS, this.#waitMs * 2);
    this.#carry();
    this.#looked.emit();
    await this.#publish();
  }

  #carry(): void {
    const { carried, relay } = this.session;
    if (!this.#process) carried.set("running", undefined);
    if (!this.#process || !relay) return;
    const found = this.#process.found.map(({ terminal, ...job }) => job);
    const calls = this.#calls.all.map((call) => ({ ...call }));
    // To the second, so that a stream of updates is no stream of changes.
    const at = Date.now() - (Date.now() % 1000);
    carried.set("running", { firstPromptAt: this.#process.firstPromptAt, found, calls, at });
  }

  async #publish(): Promise<void> {
    const process = this.#process;
    const shown = await Promise.all(
      this.#left().map(async (job) => {
        const output = await this.#output(job, 8 * GLIMPSE.characters);
        return { ...this.#describe(job), output: output && outputEnd(this.masker.text(output), GLIMPSE).text };
      }),
    );
    if (process === this.#process) this.session.view.set("running", shown.length > 0 ? shown : undefined);
  }

  #started(): ReturnType<Terminals["started"]> {
    return this.#terminals?.started() ?? [];
  }

  #left(): Found[] {
    const isAtWork = this.session.turn !== undefined || hasOwnWork(this.session.thread);
    return (this.#process?.found ?? []).filter((job) => {
      const tool = this.#toolOf(job);
      return !isAtWork || job.ports.length > 0 || (tool ? isFinished(tool.status) : !job.terminal);
    });
  }

  #describe(job: Found): RunningCommand {
    const { id, ports, command } = job;
    return { id, ports, command: this.masker.text(command), toolId: this.#toolOf(job)?.id, output: undefined };
  }

  async #output(job: Found, limit: number): Promise<string | undefined> {
    if (job.terminal && !job.outputPath)
      return this.session.thread.terminals.get(job.id)?.terminal.output?.slice(-limit) ?? "";
    return readOutput(this.#toolOf(job), job.outputPath, limit);
  }

  #toolOf({ id, call }: Found): ToolEntry | undefined {
    const { thread } = this.session;
    const entry = call ? findTool(thread, call.id) : thread.entries[thread.terminals.get(id)?.shownAt ?? -1];
    return entry?.type === "tool" ? entry : undefined;
  }
}
