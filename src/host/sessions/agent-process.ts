import { Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { log, logged } from "../../base/log.ts";
import { abortable } from "../../core/abort.ts";
import type { AgentConnection, ClientServices, TraceLine } from "../../core/agent.ts";
import { AgentError } from "../../core/errors.ts";
import { describeExit, type RunningProcess, startProcess } from "../../platform/process.ts";
import type { AgentLaunch } from "../agents/catalog.ts";
import type { Earlier, Relay } from "../relay/relay.ts";
import { madeToAsk } from "../restraint/asking.ts";
import { batchedOutput } from "./batched-output.ts";
import type { Confine } from "./services.ts";

/** How many characters from the end of its output go into an error message. */
const OUTPUT_LIMIT = 4000;

/** The agent's process has gone, or does not answer. */
export class AgentFault extends Error {
  constructor(
    message: string,
    readonly stderr: string,
  ) {
    super(message);
  }
}

export interface StartOptions {
  launch: AgentLaunch;
  cwd: string;
  /** The session is only to read. */
  onlyReads?: boolean;
  confine?: Confine | undefined;
  client: ClientServices;
  clientVersion: string;
  timeoutMs: number;
  trace(line: TraceLine): void;
  /** Without it, the agent counts as in view. */
  isInView?: () => boolean;
  /** Without it, the agent is a child process. */
  startProcess?: typeof startProcess | undefined;
  /** Gives a relay to start the process in, if there is to be one. */
  startRelay?(): Promise<Relay | undefined>;
  /** Cancels the start. */
  signal: AbortSignal;
}

export interface RunningAgent {
  readonly launch: AgentLaunch;
  readonly connection: AgentConnection;
  readonly pid: number;
  readonly tree: RunningProcess["tree"];
  readonly relay: Relay | undefined;
  /** Resolves when the process or its stream has ended, for whatever reason. */
  readonly ended: Promise<AgentFault>;
  /** Awaits a request. If the agent ends first, or `timeoutMs` passes, rejects with an `AgentFault` that says so. */
  answer<T>(request: Promise<T>, timeoutMs?: number): Promise<T>;
  /** An error that says what the agent did, with the end of its stderr. */
  fault(what: string): AgentFault;
  /** Ends the whole process tree. */
  stop(graceMs?: number): Promise<void>;
}

/** Starts an agent and initializes it. Nothing is left running if this rejects. */
export async function startAgent(options: StartOptions): Promise<RunningAgent> {
  const { launch, remove } = await madeToAsk(options);
  const started = startOnAnyVersion({ ...options, launch });
  const cleanUp = (): unknown => remove().catch(logged("An agent's temporary file could not be removed"));
  void started.then(({ ended }) => ended).then(cleanUp, cleanUp);
  // A sign-in in a terminal runs the agent as the person has set it up.
  return { ...(await started), launch: options.launch };
}

async function startOnAnyVersion(options: StartOptions): Promise<RunningAgent> {
  try {
    return await startOnce(options);
  } catch (error) {
    const refusedVersion = error instanceof AgentError && error.kind === "version";
    if (!refusedVersion || options.launch.protocol === 1) throw error;
    // An agent that has seen one `initialize` refuses a second.
    return startOnce({ ...options, launch: { ...options.launch, protocol: 1 } });
  }
}

async function startOnce(options: StartOptions): Promise<RunningAgent> {
  const { launch, cwd, signal } = options;
  signal.throwIfAborted();
  const given = { command: launch.command, args: launch.args, env: launch.env, cwd };
  const program = (await options.confine?.(given, launch)) ?? given;
  const relay = await options.startRelay?.();
  const child = await (relay ? relay.startAgent(program) : (options.startProcess ?? startProcess)(program));
  return connectTo(child, relay, options);
}

/** Connects to the agent that an earlier window has left in a relay. It is ended if this rejects. */
export async function rejoinAgent(relay: Relay, options: Omit<StartOptions, "launch">): Promise<RunningAgent> {
  const { agent, carried } = relay.earlier as Earlier;
  const { launch, protocol } = carried.agent;
  return { ...(await connectTo(agent, relay, { ...options, launch: { ...launch, protocol } })), launch };
}

async function connectTo(
  child: RunningProcess,
  relay: Relay | undefined,
  options: StartOptions,
): Promise<RunningAgent> {
  const { launch, cwd, client, clientVersion, signal, isInView = () => true } = options;
  const { trace, lastOutput } = followOutput(child, options.trace);
  const fault = (what: string): AgentFault => new AgentFault(`${launch.name} ${what}`, lastOutput());
  const logLife = (what: string): void => log.info(`${launch.name} (pid ${child.pid}) ${what}.`);
  const startedAt = performance.now();
  // Not its arguments, which may hold a key that nobody has recognised.
  logLife(relay?.earlier ? "has outlived its window" : `started from ${launch.command} in ${cwd}`);
  void child.exited.then((exit) => logLife(`ended with ${describeExit(exit)}`));
  let ended = child.exited.then((exit) => fault(`stopped with ${describeExit(exit)}.`));

  async function answer<T>(request: Promise<T>, timeoutMs?: number): Promise<T> {
    const timeout = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
    try {
      return await (timeout ? abortable(request, timeout) : request);
    } catch (error) {
      if (error instanceof AgentError) throw error;
      if (timeout?.aborted) throw fault(`did not answer within ${(timeoutMs ?? 0) / 1000} s.`);
      // The stream closes a moment before the exit code, which says more, is known.
      throw await abortable(ended, AbortSignal.timeout(3000)).catch(() => error);
    }
  }

  // A descendant can hold the agent's output open after the agent has gone.
  void child.exited.then(() => child.stop());
  try {
    const streams = {
      readable: batchedOutput(child.stdout, isInView),
      writable: Writable.toWeb(child.stdin),
    };
    const initialized = import("../../acp/connect.ts").then(({ connect }) =>
      connect(streams, client, {
        protocol: launch.protocol,
        known: launch.known,
        clientVersion,
        trace,
        tape: relay?.tape,
      }),
    );
    const connection = await abortable(answer(initialized, options.timeoutMs), signal);
    logLife(`is initialized after ${Math.round(performance.now() - startedAt)} ms, on protocol ${launch.protocol}`);
    const { needs } = launch.ignoresWorkspace ?? {};
    if (needs && isOlder(connection.info.version, needs.version))
      throw new Error(`${launch.name}, before version ${needs.version}, ${needs.otherwise}`);
    const exited = ended;
    ended = connection.closed.then((error) => {
      void child.stop();
      return error ? fault(`was stopped. ${error.message}`) : exited;
    });
    const stop = (graceMs?: number): Promise<void> => {
      const stopped = child.stop(graceMs);
      connection.dispose();
      return stopped;
    };
    return { launch, connection, pid: child.pid, tree: child.tree, relay, ended, answer, fault, stop };
  } catch (error) {
    await child.stop(0);
    throw error;
  }
}

function isOlder(version: string | undefined, than: string): boolean {
  return (version ?? "").localeCompare(than, "en", { numeric: true }) < 0;
}

/** Keeps the end of stderr, and of what is no message on stdout, where a program that lacks ACP prints its usage. */
function followOutput(child: RunningProcess, next: StartOptions["trace"]) {
  let tail = "";
  function trace(line: TraceLine): void {
    if (line.channel === "stderr") tail = (tail + line.text).slice(-OUTPUT_LIMIT);
    if (line.channel === "noise" && !line.note) tail = `${tail}${line.text}\n`.slice(-OUTPUT_LIMIT);
    next(line);
  }
  child.stderr.setEncoding("utf8").on("data", (text: string) => trace({ channel: "stderr", text }));
  return { trace, lastOutput: (): string => stripVTControlCharacters(tail).trim() };
}
