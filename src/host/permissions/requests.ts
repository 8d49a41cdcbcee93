import { setTimeout as delay } from "node:timers/promises";
import type { PermissionOption, PermissionRequest } from "../../core/agent.ts";
import type { FileEdit } from "../../core/edits/edit.ts";
import { Emitter } from "../../core/emitter.ts";
import { isRejection, type RequestDetails } from "../../core/permissions/details.ts";
import type { Rule } from "../../core/permissions/rule.ts";
import { suggestRules } from "../../core/permissions/suggest.ts";
import type { PermissionOutcome, ToolEntry } from "../../core/thread/entries.ts";
import { findTool } from "../../core/thread/thread.ts";
import { diffsOf } from "../../core/thread/tools.ts";
import type { Session } from "../sessions/session.ts";
import { actionsOfTool } from "./actions.ts";
import { cardOf } from "./card.ts";
import { describeRequest, hasDetails } from "./describe.ts";
import type { RuleBook } from "./rule-book.ts";

/** Details can come just after the request: each request waits one step, and one without details up to ten. */
const DETAILS_STEP_MS = 75;
const DETAILS_STEPS = 10;

/** A request as the person sees it. If its details change, a new question takes this one's place. */
export interface Question {
  readonly key: number;
  readonly session: Session;
  readonly tool: ToolEntry;
  readonly details: RequestDetails;
  readonly options: PermissionOption[];
  /** The allow rules that would have answered it. */
  readonly suggestion: Rule[];
  /** Answers with an option, or with `cancelled`. Returns false, and does nothing, if the question has expired. */
  answer(option: PermissionOption | undefined): boolean;
  /** Keeps the suggested rules for this workspace, and lets them answer. */
  allowByRule(): Promise<void>;
}

interface Answer {
  option?: PermissionOption | undefined;
  outcome: PermissionOutcome;
}

/** Answers each permission request exactly once: by a rule, by the person, or as withdrawn. */
export class PermissionRequests {
  readonly #questions = new Map<number, Question>();
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;
  #lastKey = 0;

  constructor(
    private readonly rules: RuleBook,
    private readonly proposedEdits: (session: Session, tool: ToolEntry) => Promise<FileEdit[]>,
  ) {}

  /** Oldest first. */
  of(session: Session): Question[] {
    return [...this.#questions.values()]
      .filter((question) => question.session === session)
      .sort((a, b) => a.key - b.key);
  }

  find(session: Session, key: number): Question | undefined {
    return this.of(session).find((question) => question.key === key);
  }

  async ask(session: Session, request: PermissionRequest, signal: AbortSignal): Promise<string | undefined> {
    const tool = findTool(session.thread, request.toolCallId);
    if (!tool) return undefined;
    let key = ++this.#lastKey;
    for (let step = 0; step < DETAILS_STEPS && !signal.aborted && (step === 0 || !hasDetails(tool)); step++) {
      await delay(DETAILS_STEP_MS);
    }
    let answer: Answer | undefined;
    for (; !answer && !signal.aborted; key = ++this.#lastKey) {
      answer = await this.#askAsItStands(key, session, request, tool, signal);
    }
    const { option, outcome } = (!signal.aborted && answer) || { outcome: { decision: "withdrawn" as const } };
    session.record({ type: "tool", id: tool.id, permission: outcome });
    return option?.id;
  }

  /** Resolves to undefined if the request is withdrawn, or its details or the rules change, before it is answered. */
  async #askAsItStands(
    key: number,
    session: Session,
    request: PermissionRequest,
    tool: ToolEntry,
    signal: AbortSignal,
  ): Promise<Answer | undefined> {
    const { options } = request;
    const facts = factsOf(tool);
    const isCurrent = (): boolean => !signal.aborted && factsOf(tool) === facts;
    const actions = await actionsOfTool(tool, session);
    const { effect, rules, unmatched } = await this.rules.decide(session, actions);
    const rule = rules.map(({ description }) => description).join("; ");
    // With two ways to allow once, the choice is the person's.
    const [allowOnce, anotherWay] = options.filter(({ kind }) => kind === "allow_once");
    const automatic = anotherWay ? undefined : allowOnce;
    if (effect === "deny") return answerWith(rejectOnce(options), rule);
    if (effect === "allow" && automatic) return isCurrent() ? answerWith(automatic, rule) : undefined;

    const details = await describeRequest(session, request, tool, actions, await this.proposedEdits(session, tool));
    if (!isCurrent()) return undefined;
    const answered = new Promise<Answer | undefined>((resolve) => {
      const close = (answer?: Answer): boolean => {
        if (!this.#questions.delete(key)) return false;
        updates.dispose();
        signal.removeEventListener("abort", expire);
        this.#publish(session);
        resolve(answer);
        return true;
      };
      const expire = (): boolean => close();
      const updates = session.onEvent((event) => "id" in event && event.id === tool.id && !isCurrent() && expire());
      signal.addEventListener("abort", expire);
      const suggestion = automatic ? suggestRules(unmatched) : [];
      const answer = (option: PermissionOption | undefined): boolean => close(answerWith(option));
      const allowByRule = async (): Promise<void> => {
        await this.rules.add(suggestion, "workspace", session);
        expire();
      };
      this.#questions.set(key, { key, session, tool, details, options, suggestion, answer, allowByRule });
      this.#publish(session);
    });
    return session.askPerson("permission", answered);
  }

  #publish(session: Session): void {
    session.view.set("permissions", this.of(session).map(cardOf));
    this.#changed.emit();
  }
}

export function rejectOnce(options: readonly PermissionOption[]): PermissionOption | undefined {
  return options.find(({ kind }) => kind === "reject_once");
}

function answerWith(option: PermissionOption | undefined, rule?: string): Answer {
  return {
    option,
    outcome: { decision: option && !isRejection(option) ? "allowed" : "rejected", option: option?.name, rule },
  };
}

/** All that an approval is about. */
function factsOf({ kind, command, cwd, content, locations, input }: ToolEntry): string {
  return JSON.stringify([kind, command, cwd, diffsOf(content), locations.map(({ path }) => path), input]);
}
