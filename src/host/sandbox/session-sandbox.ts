import { rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { logged } from "../../base/log.ts";
import type { AgentConnection, McpServer } from "../../core/agent.ts";
import { typedText } from "../../core/content.ts";
import { messageOf } from "../../core/errors.ts";
import type { Masker } from "../../core/masker.ts";
import type { Rule } from "../../core/permissions/rule.ts";
import { targetOf } from "../../core/sandbox/hosts.ts";
import { REFUSED_BY_RULES } from "../../core/sandbox/refusal.ts";
import type { Control } from "../../core/thread/controls.ts";
import { shorten } from "../../core/transcript/excerpts.ts";
import { confinedHomeOf } from "../../platform/confined.ts";
import { listenPrivately, type PrivateSocket } from "../../platform/private-socket.ts";
import { isInside } from "../../platform/real-path.ts";
import type { Listener, RunnerMessage } from "../../platform/sandbox-job.ts";
import { replaceFile } from "../../platform/write-file.ts";
import type { AgentCatalog } from "../agents/catalog.ts";
import type { Guard } from "../permissions/guard.ts";
import type { RuleBook } from "../permissions/rule-book.ts";
import { afterOwnWork } from "../sessions/own-work-steps.ts";
import type { Confine } from "../sessions/services.ts";
import type { Session } from "../sessions/session.ts";
import type { Turn } from "../sessions/turn.ts";
import { Worktree } from "../worktrees/worktree.ts";
import { callsOf, fitCodex, startingModeOfCodex } from "./codex.ts";
import { Exposure } from "./exposure.ts";
import { HostQuestions } from "./host-questions.ts";
import type { SandboxParts } from "./job.ts";
import { keepAsking, withConfinedModes } from "./modes.ts";
import { describeReach, LEFT_OUT, noteForAgent, OPENING } from "./wording.ts";

/** How many refused writes a turn shows. */
const MOST_LINES = 10;
const ROUTINE = /^\/tmp\/qwen-socks-|\/\.claude\/state\/settings-review\.json$/;

export interface SandboxServices {
  sandbox: SandboxParts;
  rules: RuleBook;
  /** A session that only reads has none. */
  guard?: Guard;
  catalog: AgentCatalog;
  masker: Masker;
}

/** What a session does because its worktree is confined. Each of its processes starts through `confine`. */
export class SessionSandbox {
  readonly hosts: HostQuestions;
  readonly #exposure: Exposure;
  readonly #listenerFile: string;
  readonly #blocked = new Set<string>();
  #socket: Promise<PrivateSocket> | undefined;

  private constructor(
    private readonly session: Session,
    private readonly services: SandboxServices,
    private readonly worktree: Worktree,
  ) {
    const fetching = async () => [{ type: "tool", kind: "fetch" } as const];
    const isDenied = async (): Promise<boolean> => (await services.rules.checkDenials(session, fetching)) !== undefined;
    this.hosts = new HostQuestions(session, services.sandbox, isDenied);
    const warn = (title: string): void => this.#sayOnce(title, "warning");
    this.#exposure = new Exposure(session, worktree, () => this.#rules, warn);
    this.#listenerFile = join(worktree.files.sandbox, `${session.id}.listener`);
    session.onStop(() => this.hosts.withdraw());
    // An agent that an earlier window has started must be able to ask this one.
    session.onDidChange(() => {
      if (session.connection && !this.#socket) this.#listen().catch(logged("The sandbox cannot ask about hosts"));
    });
    session.onEvent((event) => {
      if (event.type === "terminal" && event.exit && !session.turn) void this.#disarmRepositories();
    });
    afterOwnWork(session, () => this.afterTurn());
    let hadProcess = false;
    session.onDidChange(() => {
      if (hadProcess && !session.hasProcess) void this.#disarmRepositories();
      hadProcess = session.hasProcess;
    });
  }

  static of(session: Session, services: SandboxServices): SessionSandbox | undefined {
    const home = confinedHomeOf(session.cwd);
    return home === undefined ? undefined : new SessionSandbox(session, services, new Worktree(home));
  }

  /** What the session can reach, for the person. */
  get reach(): string {
    const { session, services, worktree } = this;
    const providers = session.carried.get("providers");
    const hosts = [...services.sandbox.allowedHosts(), ...this.hosts.revoked];
    return describeReach(session.agentName, worktree.files.tree, providers, hosts);
  }

  readonly confine: Confine = async (options, launch) => {
    const { session, services, worktree } = this;
    const [{ confine }] = await Promise.all([import("./job.ts"), this.#listen()]);
    const entries = services.catalog.list().map(({ entry }) => entry?.env ?? {});
    const agent = launch && { id: session.agentId, launch };
    const confined = await confine(
      services.sandbox,
      { worktree, rules: this.#rules, entries, listenerFile: this.#listenerFile, agent },
      options,
    );
    if (!launch) return confined.options;
    session.carried.set("providers", confined.providers);
    session.carried.set("hostsAtStart", confined.allowed);
    session.carried.set("covers", confined.covers);
    this.#exposure.searchHistory();
    return confined.options;
  };

  /** A sign-in opens a browser or a terminal at the agent's word, and it would be kept only in the sandbox. */
  async refuseSignIn(): Promise<void> {
    const { agentName } = this.session;
    throw new Error(
      `${agentName} cannot sign in from the sandbox. Sign in from an ordinary chat, and restart it here.`,
    );
  }

  /** Has the session's runners tell this window. */
  async #listen(): Promise<void> {
    if (this.session.isClosed) throw new Error("This session is closed.");
    this.#socket ??= listenPrivately((socket) => this.#serve(socket));
    const { path, token } = await this.#socket;
    await replaceFile(this.#listenerFile, JSON.stringify({ path, token } satisfies Listener), { fsync: false });
  }

  /** The agent starts a local server itself, and so inside the sandbox. The chat names the others. */
  mcpServers(servers: McpServer[]): McpServer[] {
    const isSecret = (text: string): boolean => this.services.masker.text(text) !== text;
    const kept = servers.filter(
      (server) => server.type === "stdio" && ![...server.args, ...Object.values(server.env)].some(isSecret),
    );
    const names = servers.filter((server) => !kept.includes(server)).map(({ name }) => name);
    const others =
      names.length > 0 ? ` So are the MCP servers that are remote or have a key: ${names.join(", ")}.` : "";
    this.#sayOnce(`${OPENING} ${LEFT_OUT}${others}`, "quiet");
    return kept;
  }

  worded(controls: Control[]): Control[] {
    return withConfinedModes(controls, this.services.rules.answersFor(this.session));
  }

  neededValues(connection: AgentConnection): Promise<Record<string, string>> {
    return startingModeOfCodex(this.session, this.services.rules, connection);
  }

  async beforeTurn(turn: Turn): Promise<void> {
    this.#blocked.clear();
    // A running sandbox cannot be told to hide more or to reach less, so the agent goes on in a new one.
    if ((await this.#exposure.isOutdated()) || this.hosts.revoked.length > 0) await this.session.relaunch();
    await keepAsking(this.session);
    const mustEscalate = await fitCodex(this.session, this.services.rules);
    if (turn.prompt.purpose === "person") this.hosts.forgetAnswers();
    const refused = this.hosts.takeUntold();
    // A command would take the note for its arguments.
    if (typedText(turn.prompt.content).startsWith("/")) return;
    const text = noteForAgent({ isFirst: this.session.origin.is === "new", mustEscalate, refused });
    if (text) turn.context.push({ type: "text", text });
  }

  async afterTurn(): Promise<void> {
    await Promise.all([this.#disarmRepositories(), this.#exposure.afterTurn()]);
  }

  /** Each time that something has stopped running in the sandbox. */
  async #disarmRepositories(): Promise<void> {
    const { disarm } = await import("./disarming.ts");
    const title = await disarm(this.services.sandbox, this.worktree, this.#listenerFile).catch(messageOf);
    if (title && !this.session.isClosed) this.session.record({ type: "notice", severity: "warning", title });
  }

  /** The socket closes first, so that a runner which outlives the window puts its question to the next. */
  async dispose(): Promise<void> {
    this.#exposure.dispose();
    await Promise.allSettled([rm(this.#listenerFile)]);
    await (await this.#socket)?.close();
    this.hosts.withdraw();
  }

  get #rules(): Rule[] {
    return this.services.rules.applyingTo(this.session).map(({ rule }) => rule);
  }

  #sayOnce(title: string, severity: "quiet" | "warning"): void {
    const { session } = this;
    const isSaid = session.thread.entries.some((entry) => entry.type === "notice" && entry.title === title);
    if (!isSaid && !session.isClosed) session.record({ type: "notice", severity, title });
  }

  /** Gives the hook's answer. A question goes when its runner does, and with the turn. */
  async #checkCall(lines: string, socket: Socket): Promise<string> {
    const { session, services } = this;
    if (!services.guard) throw new Error("This session may only read.");
    const calls = callsOf(lines, session.cwd);
    const over = new AbortController();
    socket.once("close", () => over.abort());
    const stopping = session.onStop(() => over.abort());
    try {
      for (const call of calls) await services.guard.checkCall(session, call, over.signal);
      return "allow";
    } catch (error) {
      return `${REFUSED_BY_RULES} ${messageOf(error)}`;
    } finally {
      stopping.dispose();
    }
  }

  #serve(socket: Socket): void {
    const answer = async (line: string): Promise<string> => {
      const message: RunnerMessage = JSON.parse(line);
      if (message.type === "host") return (await this.hosts.refusalOf(targetOf(message.host, message.port))) ?? "allow";
      if (message.type === "call") return this.#checkCall(message.lines, socket);
      this.#showBlocked(message.path);
      return "noted";
    };
    createInterface({ input: socket })
      .on("error", logged("The sandbox's runner broke off"))
      .once("line", async (line) => socket.end(await answer(line).catch((error: Error) => error.message)));
  }

  #showBlocked(path: string): void {
    const { session, worktree } = this;
    if (this.#blocked.has(path) || this.#blocked.size >= MOST_LINES || session.isClosed) return;
    // These do no harm when they fail: git touches the objects that it borrows, and two agents go past their folders.
    const isRoutine = [worktree.files.borrowed, worktree.files.sandbox].some((folder) => isInside(path, folder));
    if (isRoutine || ROUTINE.test(path)) return;
    this.#blocked.add(path);
    session.record({
      type: "notice",
      severity: "quiet",
      title: `The sandbox refused a write to ${shorten(path, 300)}.`,
    });
  }
}
