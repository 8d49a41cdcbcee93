import type { AgentConnection } from "../../core/agent.ts";
import type { Report } from "../../core/checks/report.ts";
import { modeOf } from "../../core/thread/controls.ts";
import type { Thread } from "../../core/thread/thread.ts";
import type { AgentLaunch } from "../agents/catalog.ts";
import { checkHistory } from "./history-checks.ts";
import type { Probe } from "./probe.ts";
import { CheckRun, ensure, type RunOptions, Skip } from "./run.ts";
import { checkTurns } from "./turn-checks.ts";

export interface Subject {
  launch: AgentLaunch;
  /** Where the process starts, for a command line with relative paths. */
  cwd?: string | undefined;
  /** Whether prompts, which may cost money, may be sent. */
  mayPrompt: boolean;
}

const listOf = (names: string[]): string => names.join(", ") || "none";

const present = (features: Record<string, unknown>): string =>
  listOf(Object.keys(features).filter((name) => features[name]));

function connectionFacts(connection: AgentConnection): Report["facts"] {
  const { info, list, load, resume, fork, close, setTitle, steer, logout } = connection;
  const { image, audio, embeddedContext, mcpHttp, mcpSse, additionalDirectories } = info.accepts;
  const sessions = { list, load, resume, fork, close, delete: connection.delete, rename: setTitle };
  return [
    ["Agent", `${info.name ?? "(gives no name)"} ${info.version ?? ""}`.trim()],
    ["Protocol", `version ${info.protocol}`],
    ["Prompts", present({ text: true, links: true, images: image, audio, "embedded files": embeddedContext })],
    ["Sessions", present({ new: true, ...sessions, "additional folders": additionalDirectories, steering: steer })],
    ["MCP servers", present({ stdio: true, HTTP: mcpHttp, SSE: mcpSse })],
    ["Sign-in", listOf([...info.authMethods.map(({ name }) => name), ...(logout ? ["logout"] : [])])],
  ];
}

function sessionFacts({ controls, commands }: Thread): Report["facts"] {
  const mode = modeOf(controls);
  return [
    ["Modes", listOf(mode?.options.map(({ name }) => name) ?? [])],
    ["Options", listOf(controls.filter((control) => control !== mode).map(({ name }) => name))],
    ["Commands", String(commands.length)],
  ];
}

/** Ends in the mode that asks, where we know which that is, and else in the one that it began in. */
async function checkModes(probe: Probe, sessionId: string): Promise<void> {
  const mode = modeOf(probe.thread.controls);
  if (!mode || mode.options.length < 2) throw new Skip("It has no modes to switch between.");
  const first = mode.value;
  ensure(
    mode.options.some(({ value }) => value === first),
    `Its current mode, "${first}", is not one of its modes.`,
  );
  const last = mode.options.find(({ asks }) => asks)?.value ?? first;
  const others = mode.options.filter(({ value }) => value !== first);
  const other = others.find(({ asks }) => asks !== false) ?? others[0];
  for (const value of new Set([other?.value ?? last, last])) {
    await probe.answer(probe.connection.setControl(sessionId, mode.id, value));
    const now = modeOf(probe.thread.controls)?.value;
    ensure(now === value, `After a switch to "${value}", the mode is "${now}".`);
  }
}

/** The checks that hold for any agent. */
export async function checkProtocol(run: CheckRun, { launch, cwd, mayPrompt }: Subject): Promise<void> {
  const startAgain = (): Promise<Probe> => run.start(launch, cwd);
  const probe = await run.check("The agent starts and initializes", startAgain);
  if (!probe) return;
  run.report.facts.push(...connectionFacts(probe.connection));
  const sessionId = await run.check("A new session opens", () => probe.answer(probe.connection.newSession(run.setup)));
  if (sessionId === undefined) return;

  await run.check("The mode can be switched", () => checkModes(probe, sessionId));
  if (!mayPrompt)
    await run.check("Prompts, cancel and permissions", () => Promise.reject(new Skip("No prompt was sent.")));
  const prompted = mayPrompt && (await checkTurns(run, probe, sessionId));
  await checkHistory(run, { sessionId, prompted, probe, startAgain });
  // Last, because commands arrive a while after the session opens.
  run.report.facts.push(...sessionFacts(probe.thread));
}

export const checkAgent = (subject: Subject, options: RunOptions): Promise<Report> =>
  CheckRun.perform(`Check of ${subject.launch.name}`, options, (run) => checkProtocol(run, subject));
