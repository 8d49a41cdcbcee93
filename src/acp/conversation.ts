import * as z from "zod/mini";
import type { ProtocolVersion, TraceLine } from "../core/agent.ts";
import type { ThreadEvent } from "../core/thread/events.ts";
import { Controls, controlsSchema } from "./controls.ts";
import { Cursors, cursorsSchema } from "./cursors.ts";
import { type Fields, fields, text } from "./json.ts";
import type { Quirks } from "./quirks.ts";
import { readCommands } from "./read/session.ts";
import { Refusal } from "./refusal.ts";
import { type Scope, Subagents, subagentsSchema } from "./subagents.ts";
import { ToolCalls, type ToolEvent, toolCallsSchema } from "./tool-calls.ts";
import { UPDATES } from "./updates.ts";
import type { TokenCount } from "./usage-quirks.ts";

/** After this many different things that cannot be shown, further ones go only to the trace. */
const MAX_UNKNOWN_NOTICES = 20;

/** What outlasts a turn, for the window that goes on with the connection. */
export const conversationSchema = z.object({
  sessionId: z.optional(z.string()),
  echoId: z.optional(z.string()),
  unknown: z.array(z.string()),
  controls: controlsSchema,
  cursors: cursorsSchema,
  subagents: subagentsSchema,
  tools: toolCallsSchema,
});

/** What has to be remembered to turn one connection's updates into the events of one thread. */
export class Conversation {
  quirks: Quirks = {};
  /** The agent reports its limits through the protocol. */
  hasQuota = false;
  /** The session that the thread shows. While it is undefined, one is being opened, and its updates can come first. */
  sessionId: string | undefined;
  /** True while a prompt of ours runs. */
  prompting = false;
  /** Of the latest turn. */
  tokens: TokenCount | undefined;
  /** Counts the events that add to the transcript. */
  written = 0;
  /** Version 2 follows a turn through these. */
  onState: ((state: Fields) => void) | undefined;
  onEcho: (() => void) | undefined;
  readonly controls = new Controls();
  readonly cursors = new Cursors();
  readonly subagents = new Subagents();
  readonly tools: ToolCalls;
  readonly #unknown = new Set<string>();
  readonly #onEvent: (event: ThreadEvent) => void;
  readonly #trace: (line: TraceLine) => void;
  #echoId: string | undefined;

  constructor(version: ProtocolVersion, onEvent: (event: ThreadEvent) => void, trace: (line: TraceLine) => void) {
    this.tools = new ToolCalls(version, (sessionId) => this.subagents.titleOf(sessionId));
    this.#onEvent = onEvent;
    this.#trace = trace;
  }

  save(): z.infer<typeof conversationSchema> {
    return {
      sessionId: this.sessionId,
      echoId: this.#echoId,
      unknown: [...this.#unknown],
      controls: this.controls.save(),
      cursors: this.cursors.save(),
      subagents: this.subagents.save(),
      tools: this.tools.save(),
    };
  }

  restore(saved: z.infer<typeof conversationSchema>): void {
    this.sessionId = saved.sessionId;
    this.#echoId = saved.echoId;
    for (const title of saved.unknown) this.#unknown.add(title);
    this.controls.restore(saved.controls);
    this.cursors.restore(saved.cursors);
    this.subagents.restore(saved.subagents);
    this.tools.restore(saved.tools);
  }

  /** Handles the params of a `session/update`, whatever they hold. */
  update(params: unknown): void {
    const { sessionId, update: sent } = fields(params);
    const scope = this.scopeOf(sessionId);
    if (scope.parentId === undefined && scope.sessionId !== (this.sessionId ?? scope.sessionId)) {
      this.log(`An update for another session, ${scope.sessionId}, was ignored.`);
      return;
    }
    const { rewrite, plans, trouble } = this.quirks;
    if (scope.parentId === undefined && trouble?.hides?.(fields(sent))) {
      const message = this.prompting ? undefined : trouble.takeHidden?.("end_turn");
      if (message) this.failOwnWork({ message });
      return;
    }
    const error = this.prompting || scope.parentId !== undefined ? undefined : trouble?.ofOwnWork?.(fields(sent));
    if (error) this.failOwnWork(error);
    let update = rewrite ? rewrite(fields(sent), this.prompting) : fields(sent);
    if (plans && update?.sessionUpdate === "plan_update") update = plans(update, this.prompting);
    if (!update) return;
    const handle = UPDATES.get(update.sessionUpdate);
    if (handle) handle(update, scope, this);
    else this.cannotShow(`an update of kind ${JSON.stringify(update.sessionUpdate)}`);
    if (scope.parentId !== undefined) return;
    this.cursors.notice(update);
    this.quirks.steering?.updated?.(update);
    this.emit(this.quirks.goal?.updated(update, this.prompting));
    this.tokens?.updated(update);
    this.#readExtra(update);
  }

  scopeOf(id: unknown): Scope {
    const sessionId = text(id) ?? this.sessionId ?? "";
    const nested = sessionId !== this.sessionId && this.subagents.has(sessionId);
    return { sessionId, parentId: nested ? sessionId : undefined };
  }

  /** Takes the answer that opened a session. */
  opened(sessionId: string, answer: Fields): void {
    this.sessionId = sessionId;
    this.changeControls((controls) => controls.open(answer));
    const commands = readCommands(answer.availableCommands);
    if (commands.length > 0) this.emit({ type: "commands", commands });
    this.#readExtra(answer);
  }

  emit(event: ThreadEvent | undefined): void {
    if (!event) return;
    if (event.type === "chunk" || event.type === "tool") this.written++;
    this.#onEvent(event);
  }

  /** Work with no prompt has no answer that could carry its error. It counts to the last turn, which is cut off then. */
  failOwnWork(error: unknown): void {
    const { message, kind, trouble } = new Refusal(error, this.quirks);
    const cause = kind === "signInRequired" ? "signIn" : "error";
    // The card says all that is known of a sign-in that has expired without a word.
    if (cause === "error" || fields(error).message) this.emit({ type: "notice", severity: "error", title: message });
    this.emit({ type: "cutOff", cutOff: trouble ?? { cause }, endsOwnWork: true });
  }

  /** Says that nothing runs any more. */
  settle(): void {
    this.tools.running.clear();
    this.emit({ type: "settled" });
  }

  changeControls(change: (controls: Controls) => void): void {
    change(this.controls);
    this.emit({ type: "controls", controls: this.controls.snapshot(this.quirks) });
  }

  readToolCall(sent: Fields, toolCallId: string, scope: Scope): ToolEvent {
    const call = this.quirks.plans?.(sent, this.prompting) ?? sent;
    const event = this.tools.read(call, toolCallId, scope);
    if (event.command === undefined) Object.assign(event, this.quirks.command?.(call));
    if (event.command !== undefined) event.cwd ??= this.subagents.cwdOf(scope.sessionId);
    if (event.status === "completed" && this.quirks.mayHaveFailed?.(call)) event.mayHaveFailed = true;
    return event;
  }

  /** Whether a user message only repeats a prompt, which the thread already has. */
  isEcho({ parentId }: Scope, messageId: string | undefined): boolean {
    if (parentId !== undefined) return false;
    if (!this.prompting) return messageId !== undefined && messageId === this.#echoId;
    this.onEcho?.();
    return true;
  }

  /** Names the message that will repeat the prompt, even if it comes after the turn. */
  expectEcho(messageId: string | undefined): void {
    this.#echoId = messageId;
  }

  /** Says so once in the transcript, since an agent may send the same thing with every chunk. */
  cannotShow(what: string): void {
    const title = `The agent sent ${what.slice(0, 200)}, which cannot be shown.`;
    this.log(title);
    this.#sayOnce(title);
  }

  declined(method: string): void {
    this.#sayOnce(`The agent sent the unknown request ${JSON.stringify(method.slice(0, 200))}, which was declined.`);
  }

  #readExtra(message: Fields): void {
    const event = this.quirks.extra?.(message);
    // An agent that has the protocol's quota may go on sending a part of it in its old way.
    if (!(this.hasQuota && event?.type === "usage" && event.usage.limits)) this.emit(event);
  }

  #sayOnce(title: string): void {
    if (this.#unknown.has(title) || this.#unknown.size >= MAX_UNKNOWN_NOTICES) return;
    this.#unknown.add(title);
    this.emit({ type: "notice", severity: "quiet", title });
  }

  log(note: string): void {
    this.#trace({ channel: "noise", text: note, note: true });
  }
}
