import { abortable } from "../../core/abort.ts";
import { editingMode } from "../../core/controls/read-only-mode.ts";
import { codeBlock } from "../../core/escaping.ts";
import { fileRule } from "../../core/permissions/suggest.ts";
import { modeOf } from "../../core/thread/controls.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { OpenSession, OpenSessions } from "../features.ts";
import { fileAction } from "../permissions/actions.ts";
import type { RuleBook } from "../permissions/rule-book.ts";

export interface EditRequest {
  instruction: string;
  path: string;
  /** From 1. With nothing selected, these are the lines around `cursor`. */
  first: number;
  last: number;
  text: string;
  cursor?: number | undefined;
}

interface Place {
  agentId: string;
  cwd: string;
  additionalDirectories: string[];
}

/** Runs small edits in a session that has no chat. It is used again, with its process, until the person opens it. */
export class EditHere {
  #session: OpenSession | undefined;

  constructor(
    private readonly sessions: OpenSessions,
    private readonly rules: RuleBook,
  ) {
    sessions.onDidChange((session) => {
      if (session === this.#session && session.visible) this.#session = undefined;
    });
  }

  /** The session of the latest edit, while it has no chat. */
  get session(): OpenSession | undefined {
    return this.#session?.isClosed ? undefined : this.#session;
  }

  /** Starts the agent, so that it is ready by the time the instruction is typed. */
  prepare(place: Place): OpenSession {
    const known = this.session;
    const fits = known?.agentId === place.agentId && known.cwd === place.cwd;
    if (known && !fits) void known.release();
    this.#session = known && fits ? known : this.sessions.add(place);
    void this.#session.tryStart();
    return this.#session;
  }

  /** Edits of that one file need no permission, unless a rule says so: they are shown in place, to keep or undo. */
  async run(session: OpenSession, request: EditRequest, signal: AbortSignal): Promise<TurnEndEntry> {
    const { connection, sessionId } = await abortable(session.start(), signal);
    const mode = modeOf(session.thread.controls);
    const editing = mode && editingMode(mode);
    if (editing) await connection.setControl(sessionId, mode.id, editing.value);
    const rule = fileRule(await fileAction("edit", request.path, session));
    const stop = (): void => void session.stop();
    await this.rules.add([rule], "session", session);
    try {
      signal.throwIfAborted();
      signal.addEventListener("abort", stop);
      return await session.prompt([
        { type: "text", text: request.instruction },
        { type: "text", text: describePlace(request) },
      ]);
    } finally {
      signal.removeEventListener("abort", stop);
      await this.rules.remove({ rule, source: "session" }, session);
    }
  }
}

function describePlace({ path, first, last, text, cursor }: EditRequest): string {
  const lines = `lines ${first} to ${last}`;
  const where =
    cursor === undefined ? `I selected this, in ${lines}` : `My cursor is on line ${cursor}. These are ${lines}`;
  return `\n\nDo that by editing ${path}, and no other file. Run no commands, and answer in one sentence. ${where}:\n${codeBlock(text)}`;
}
