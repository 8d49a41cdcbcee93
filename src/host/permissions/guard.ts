import { randomUUID } from "node:crypto";
import type { FileService, PermissionOption, TerminalRequest } from "../../core/agent.ts";
import { commandLine } from "../../core/command-line.ts";
import type { Action } from "../../core/permissions/action.ts";
import { fileRule } from "../../core/permissions/suggest.ts";
import type { ToolEntry } from "../../core/thread/entries.ts";
import type { Session } from "../sessions/session.ts";
import { actionsOfShell, fileAction, nameFile, parseLine } from "./actions.ts";
import type { PermissionRequests } from "./requests.ts";
import type { RuleBook } from "./rule-book.ts";

const REJECT: PermissionOption = { id: "reject", name: "Reject", kind: "reject_once" };
const ONCE: PermissionOption = { id: "once", name: "Allow Once", kind: "allow_once" };
const FOR_SESSION: PermissionOption = { id: "session", name: "Allow in This Session", kind: "allow_always" };

type Call = Pick<ToolEntry, "title" | "kind"> & Partial<Pick<ToolEntry, "locations" | "command" | "cwd">>;

/** Checks what an agent asks us to do for it: deny rules hold, and outside the session's folders the person is asked. */
export class Guard {
  constructor(
    private readonly rules: RuleBook,
    private readonly requests: PermissionRequests,
  ) {}

  files(session: Session, files: FileService, withdrawn: () => AbortSignal): FileService {
    return {
      read: async (path, range) => {
        await this.#checkFile(session, "read", path, withdrawn());
        return files.read(path, range);
      },
      write: async (path, content) => {
        await this.#checkFile(session, "edit", path, withdrawn());
        return files.write(path, content);
      },
    };
  }

  async checkCommand(session: Session, { command, args, cwd }: TerminalRequest, signal: AbortSignal): Promise<void> {
    const line = args.length > 0 ? commandLine([command, ...args]) : command;
    const call: Call = { title: line, kind: "execute", command: line, cwd };
    await this.#checkDenials(session, call, () => actionsOfShell(parseLine(line), cwd, session));
    if ((await nameFile(cwd ?? ".", session)).relative !== undefined) return;
    await this.#askOutside(session, call, [REJECT, ONCE], signal);
  }

  async #checkFile(session: Session, kind: "read" | "edit", path: string, signal: AbortSignal): Promise<void> {
    const action = await fileAction(kind, path, session);
    const call: Call = { title: `${kind === "read" ? "Read" : "Write"} ${path}`, kind, locations: [{ path }] };
    await this.#checkDenials(session, call, async () => [action]);
    if (action.file.relative !== undefined) return;
    const answer = await this.#askOutside(session, call, [REJECT, ONCE, FOR_SESSION], signal);
    if (answer === FOR_SESSION.id) await this.rules.add([fileRule(action)], "session", session);
  }

  async #checkDenials(session: Session, call: Call, actions: () => Promise<Action[]>): Promise<void> {
    const rule = (await this.rules.findDenial(session, actions))?.description;
    if (rule === undefined) return;
    session.record({
      type: "tool",
      id: randomUUID(),
      ...call,
      status: "failed",
      permission: { decision: "rejected", rule },
    });
    throw new Error(`The user has a rule against this: ${rule}.`);
  }

  async #askOutside(session: Session, call: Call, options: PermissionOption[], signal: AbortSignal): Promise<string> {
    const id = randomUUID();
    const reason = call.kind === "execute" ? "The folder is outside the session's folders." : undefined;
    session.record({ type: "tool", id, ...call, status: "pending" });
    const answer = await this.requests.ask(session, { toolCallId: id, options, reason }, signal);
    const isAllowed = answer !== undefined && answer !== REJECT.id;
    session.record({ type: "tool", id, status: isAllowed ? "completed" : "failed" });
    if (!isAllowed) throw new Error("That is outside the session's folders, and the user did not allow it.");
    return answer;
  }
}
