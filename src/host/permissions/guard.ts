import { randomUUID } from "node:crypto";
import type { FileService, PermissionOption, TerminalRequest } from "../../core/agent.ts";
import { commandLine } from "../../core/command-line.ts";
import type { Action } from "../../core/permissions/action.ts";
import { fileRule } from "../../core/permissions/suggest.ts";
import type { ToolEntry } from "../../core/thread/entries.ts";
import type { Session } from "../sessions/session.ts";
import { actionsOfShell, actionsOfTool, fileAction, nameFile } from "./actions.ts";
import type { PermissionRequests } from "./requests.ts";
import type { RuleBook } from "./rule-book.ts";

const REJECT: PermissionOption = { id: "reject", name: "Reject", kind: "reject_once" };
const ONCE: PermissionOption = { id: "once", name: "Allow Once", kind: "allow_once" };
const FOR_SESSION: PermissionOption = {
  id: "session",
  name: "Allow in This Session",
  kind: "allow_always",
  keeping: { until: "ruleRemoved" },
};

const OUTSIDE = "outside the session's folders";
const RULED = "something that a rule asks about";
const IN_DOUBT = "something that a deny rule may cover";

export type Call = Pick<ToolEntry, "title" | "kind"> &
  Partial<Pick<ToolEntry, "locations" | "command" | "cwd" | "input">>;

/** Checks what an agent asks us to do for it: deny rules hold, and outside the session's folders the person is asked. */
export class Guard {
  constructor(
    private readonly rules: RuleBook,
    private readonly requests: PermissionRequests,
  ) {}

  files(session: Session, files: FileService, withdrawn: () => AbortSignal): FileService {
    return {
      read: async (path, range) => {
        await this.checkFile(session, "read", path, withdrawn());
        return files.read(path, range);
      },
      write: async (path, content) => {
        await this.checkFile(session, "edit", path, withdrawn());
        return files.write(path, content);
      },
    };
  }

  async checkCommand(session: Session, { command, args, cwd }: TerminalRequest, signal: AbortSignal): Promise<void> {
    const line = args.length > 0 ? commandLine([command, ...args]) : command;
    const call: Call = { title: line, kind: "execute", command: line, cwd };
    const isInDoubt = await this.#checkDenials(session, call, () => actionsOfShell(line, cwd, session));
    const isOutside = (await nameFile(cwd ?? ".", session)).relative === undefined;
    if (isOutside || (isInDoubt && !wasJustAllowed(session, call)))
      await this.#ask(session, call, isOutside ? OUTSIDE : IN_DOUBT, [REJECT, ONCE], signal);
  }

  async checkFile(session: Session, kind: "read" | "edit", path: string, signal: AbortSignal): Promise<void> {
    const action = await fileAction(kind, path, session);
    const call: Call = { title: `${kind === "read" ? "Read" : "Write"} ${path}`, kind, locations: [{ path }] };
    await this.#checkDenials(session, call, async () => [action]);
    if (action.file.relative !== undefined) return;
    const answer = await this.#ask(session, call, OUTSIDE, [REJECT, ONCE, FOR_SESSION], signal);
    if (answer === FOR_SESSION.id) await this.rules.add([fileRule(action)], "session", session);
  }

  /** For a call that the agent itself would not ask about. Every rule holds, as it does for a request. */
  async checkCall(session: Session, call: Call, signal: AbortSignal): Promise<void> {
    const actions = await actionsOfTool({ content: [], locations: [], ...call }, session);
    await this.#checkDenials(session, call, async () => actions);
    const { effect } = await this.rules.decide(session, actions);
    if (effect !== "allow") await this.#ask(session, call, RULED, [REJECT, ONCE], signal);
  }

  /** Throws if a deny rule applies, and resolves to whether one may. */
  async #checkDenials(session: Session, call: Call, actions: () => Promise<Action[]>): Promise<boolean> {
    const decision = await this.rules.checkDenials(session, actions);
    if (decision?.effect !== "deny") return decision !== undefined;
    const rule = decision.rules[0]?.description;
    const permission = { decision: "rejected", rule } as const;
    session.record({ type: "tool", id: randomUUID(), ...call, status: "failed", permission });
    throw new Error(`The user has a rule against this: ${rule}.`);
  }

  async #ask(
    session: Session,
    call: Call,
    what: string,
    options: PermissionOption[],
    signal: AbortSignal,
  ): Promise<string> {
    const id = randomUUID();
    session.record({ type: "tool", id, ...call });
    const reason = `This is ${what}.`;
    const answer = await this.requests.ask(session, { toolCallId: id, options, reason }, signal);
    const isAllowed = answer !== undefined && answer !== REJECT.id;
    session.record({ type: "tool", id, status: isAllowed ? "completed" : "failed" });
    if (!isAllowed) throw new Error(`That is ${what}, and the user did not allow it.`);
    return answer;
  }
}

/** Whether the agent asked first about this very command, for a call that still runs. */
function wasJustAllowed({ thread, cwd: home }: Session, { command, cwd = home }: Call): boolean {
  return [...thread.unfinished].some((index) => {
    const entry = thread.entries[index];
    if (entry?.type !== "tool") return false;
    return entry.permission?.decision === "allowed" && entry.command === command && (entry.cwd ?? home) === cwd;
  });
}
