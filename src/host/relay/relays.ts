import { log, logged } from "../../base/log.ts";
import { Serial } from "../../base/serial.ts";
import { messageOf } from "../../core/errors.ts";
import { isConfined } from "../../platform/confined.ts";
import { readLastWords } from "../../platform/last-words-file.ts";
import { type ProcessOptions, planProcess } from "../../platform/process.ts";
import { endTree } from "../../platform/process-tree.ts";
import type { Hello, RelayAddress } from "../../platform/relay-protocol.ts";
import type { SecretStore } from "../agents/secrets.ts";
import { SessionInUseError } from "../history/session-writer.ts";
import { RelayConnection } from "./connection.ts";
import type { LeftWords } from "./last-words.ts";
import { type LaunchedRelay, launchRelay, START_MS } from "./launch.ts";
import { Marks } from "./marks.ts";
import { isAlive, type RelayRecord, RelayRecords } from "./records.ts";
import { Relay } from "./relay.ts";

/** By then an agent has started and its chat is drawn, so the next relay's start slows neither. */
const NEXT_SPARE_MS = 5000;

export interface RelaysOptions {
  /** The relay's program. */
  script: string;
  /** A folder of our own, for all windows. */
  folder: string;
  secrets: SecretStore;
  /** How long an agent goes on without a window. With 0, agents start without a relay. */
  outliveMs(): number;
  /** How the sandbox's runner starts. */
  sandboxRunner(): Promise<ProcessOptions>;
}

type RelayOwner = Pick<RelayRecord, "session" | "work" | "cwd">;

/** Starts relays, and finds those that an earlier window has left. */
export class Relays {
  readonly outliveMs: () => number;
  readonly #records: RelayRecords;
  readonly #script: string;
  readonly #sandboxRunner: RelaysOptions["sandboxRunner"];
  /** Storing and discarding, in order for each relay. */
  readonly #chores = new Serial();
  /** The ids of those that this window is attached to. */
  readonly #attached = new Set<string>();
  #spare: Promise<LaunchedRelay | undefined> | undefined;
  #nextSpare: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor({ script, folder, secrets, outliveMs, sandboxRunner }: RelaysOptions) {
    this.outliveMs = outliveMs;
    this.#records = new RelayRecords(folder, secrets);
    this.#script = script;
    this.#sandboxRunner = sandboxRunner;
  }

  /** Starts the next agent's relay now, so that the agent need not wait for it. `forSandbox` starts its runner too. */
  prepare(forSandbox = false): void {
    if (this.#isClosed || this.outliveMs() <= 0) return;
    this.#spare ??= launchRelay(this.#script).catch(logged("No relay could be started ahead"));
    if (!forSandbox) return;
    this.#spare = this.#spare.then(async (spare) => {
      const startRunner = async (): Promise<unknown> =>
        spare?.opened[0].call({ type: "startAhead", plan: await planProcess(await this.#sandboxRunner()) });
      await startRunner().catch(logged("The sandbox could not be started ahead"));
      return spare;
    });
  }

  /** Undefined if they are turned off or none can start. The agent then runs as a child of this window. */
  async start(owner: RelayOwner): Promise<Relay | undefined> {
    if (this.outliveMs() <= 0) return undefined;
    return this.#start(owner).catch(logged("No relay could be started, so this agent ends with its window"));
  }

  /** The relays that may be waiting for a window. */
  async waiting(): Promise<RelayRecord[]> {
    return (await this.left()).filter(({ hasEnded }) => !hasEnded);
  }

  /** Like `waiting`, with the relays that have left last words. Those that have ended with none are cleared away. */
  async left(): Promise<(RelayRecord & { hasEnded: boolean })[]> {
    const all = (await this.#records.all()).filter(({ id }) => !this.#attached.has(id));
    // This is asked first, since a relay writes its last words before it ends.
    const alive = all.filter(isAlive);
    const records = all.map((record) => ({ ...record, hasEnded: this.#records.hasLastWords(record) }));
    const gone = records.filter(({ id, hasEnded }) => !hasEnded && !alive.some((each) => each.id === id));
    await Promise.all(gone.map((record) => this.#end(record)));
    return records.filter((record) => !gone.includes(record));
  }

  /** For the window that holds the session's lock. Gives `use` the last words of its relay, if any, and removes them. */
  async takeLastWords<T>(sessionId: string, use: (words: LeftWords) => Promise<T>): Promise<T | undefined> {
    const record = await this.#withLastWords(sessionId);
    return record && this.#useLastWords(record, use).finally(() => this.#end(record));
  }

  /** Like `takeLastWords`, for any window, and they stay. */
  async peekAtLastWords<T>(sessionId: string, use: (words: LeftWords) => Promise<T>): Promise<T | undefined> {
    const record = await this.#withLastWords(sessionId);
    return record && this.#useLastWords(record, use);
  }

  /**
   * For the window that holds the session's lock. `mark` is the last in its journal. A relay that this window cannot
   * follow is ended. Rejects only with `SessionInUseError`.
   */
  async attach(record: RelayRecord, mark: string | undefined): Promise<Relay | undefined> {
    let connection: RelayConnection | undefined;
    try {
      const address = await this.#records.addressOf(record);
      const opened = await RelayConnection.open(address, record.marker);
      [connection] = opened;
      const relay = await this.#follow(record, address, opened, mark);
      if (!relay.earlier) throw new Error("It has no agent.");
      return relay;
    } catch (error) {
      if (error instanceof SessionInUseError) throw error;
      log.warn(`The agent that an earlier window left running cannot go on: ${messageOf(error)}`);
      await connection?.end(0);
      await this.#end(record);
      return undefined;
    }
  }

  /** Ends what an earlier window has left running for a session. */
  async endOf(sessionId: string): Promise<void> {
    for (const record of await this.waiting())
      if (record.session === sessionId) await this.attach(record, undefined).then((relay) => relay?.end());
    const ended = await this.#withLastWords(sessionId);
    if (ended) await this.#end(ended);
  }

  /** Lets the spare relay end, and resolves when the records of those that have ended are gone. */
  async close(): Promise<void> {
    this.#isClosed = true;
    void this.#spare?.then((spare) => spare?.opened[0].leave());
    await this.#chores.idle();
  }

  async #withLastWords(sessionId: string): Promise<RelayRecord | undefined> {
    const records = await this.#records.all();
    return records.find((record) => record.session === sessionId && this.#records.hasLastWords(record));
  }

  async #useLastWords<T>(record: RelayRecord, use: (words: LeftWords) => Promise<T>): Promise<T | undefined> {
    const read = async (): Promise<T> => {
      const { token, proof } = await this.#records.addressOf(record);
      const words = await readLastWords(this.#records.lastWordsOf(record), proof);
      return use({ ...words, id: record.id, marks: new Marks(record.id, token) });
    };
    return read().catch(logged("What an agent said without a window could not be read"));
  }

  async #start(owner: RelayOwner): Promise<Relay> {
    const taken = this.#spare;
    this.#spare = undefined;
    clearTimeout(this.#nextSpare);
    this.#nextSpare = setTimeout(() => this.prepare(isConfined(owner.cwd)), NEXT_SPARE_MS).unref();
    // If the agent has to wait for its relay, the protocol's code loads meanwhile, which makes up for some of that.
    const loading = setTimeout(() =>
      Promise.allSettled([import("../../acp/tape.ts"), import("../../acp/v1/adapter.ts")]),
    );
    const spare = await taken;
    const { process, address, opened } = spare?.opened[0].isAttached ? spare : await launchRelay(this.#script);
    clearTimeout(loading);
    return this.#follow({ ...owner, ...process }, address, opened);
  }

  async #follow(
    record: RelayRecord,
    address: RelayAddress,
    [connection, hello]: [RelayConnection, Hello],
    mark?: string,
  ): Promise<Relay> {
    const { id } = record;
    let isStored = hello.base !== undefined;
    let hasEnded = false;
    const publish = (): Promise<void> =>
      this.#chores.run(async () => {
        if (hasEnded) return;
        isStored = true;
        await this.#records.store(record, address);
      }, id);
    void connection.ended.then(() => {
      hasEnded = true;
      const discard = async (): Promise<unknown> => isStored && this.#records.discard(record);
      return this.#chores.run(discard, id).finally(() => this.#attached.delete(id));
    });
    const { Tape } = await import("../../acp/tape.ts");
    if (!hasEnded) this.#attached.add(id);
    const [marks, lastWordsFile] = [new Marks(id, address.token), this.#records.lastWordsOf(record)];
    return new Relay({ id, connection, hello, marks, lastWordsFile, publish }, Tape, mark);
  }

  /** Its marker finds the relay and its processes. On Windows its pid does, with the time of its start. */
  async #end(record: RelayRecord): Promise<void> {
    const { pid, startedAt, marker } = record;
    const roots = process.platform === "win32" ? [{ pid, startedAt, exitedAt: startedAt + START_MS }] : [];
    await endTree({ marker, roots, seen: new Set() });
    await this.#chores.run(() => this.#records.discard(record), record.id);
  }
}
