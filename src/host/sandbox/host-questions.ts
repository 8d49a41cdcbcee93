import { isAmong } from "../../core/sandbox/hosts.ts";
import type { Session } from "../sessions/session.ts";
import type { SandboxParts } from "./job.ts";

const PATIENCE_MS = 60_000;
const MOST_WAITING = 5;
const MOST_HOSTS = 100;

export type HostAnswer = "once" | "always" | "refuse";

/** Asks the person about the hosts that are not allowed. An answer holds until their next prompt. */
export class HostQuestions {
  /** Why each host is refused, or undefined for one that is allowed. */
  readonly #verdicts = new Map<string, Promise<string | undefined>>();
  readonly #waiting = new Map<string, (refusal: string | undefined) => void>();
  /** The hosts that were refused since the agent was last told, each with the reason. */
  readonly #untold: string[] = [];

  constructor(
    private readonly session: Session,
    private readonly parts: SandboxParts,
    private readonly isDenied: () => Promise<boolean>,
  ) {
    this.#publish();
  }

  /** The hosts that are no longer allowed, and that the running sandbox still reaches. */
  get revoked(): string[] {
    const atStart = this.session.carried.get("hostsAtStart") ?? [];
    return atStart.filter((entry) => !this.parts.allowedHosts().includes(entry));
  }

  /** Resolves to why `target` is refused, if it is. */
  async refusalOf(target: string): Promise<string | undefined> {
    if (isAmong(target, this.parts.allowedHosts()) || this.#allowedOnce.includes(target)) return undefined;
    if (!this.#verdicts.has(target) && this.#verdicts.size >= MOST_HOSTS) return "too many hosts were asked for";
    const verdict = this.#verdicts.get(target) ?? this.#decide(target);
    this.#verdicts.set(target, verdict);
    return verdict;
  }

  async answer(target: string, answer: HostAnswer): Promise<void> {
    const settle = this.#waiting.get(target);
    settle?.(answer === "refuse" ? "the user did not allow it" : undefined);
    if (settle && answer === "once") this.session.carried.set("hostsAllowedOnce", [...this.#allowedOnce, target]);
    if (settle && answer === "always") await this.parts.allowHost(target);
  }

  forgetAnswers(): void {
    this.session.carried.set("hostsAllowedOnce", undefined);
    for (const target of this.#verdicts.keys()) if (!this.#waiting.has(target)) this.#verdicts.delete(target);
  }

  takeUntold(): string[] {
    return this.#untold.splice(0);
  }

  withdraw(): void {
    for (const settle of this.#waiting.values()) settle("the work was stopped");
  }

  get #allowedOnce(): string[] {
    return this.session.carried.get("hostsAllowedOnce") ?? [];
  }

  async #decide(target: string): Promise<string | undefined> {
    const refusal = (await this.isDenied())
      ? "the user has a rule against fetching"
      : this.#waiting.size >= MOST_WAITING
        ? "too many hosts are waiting for an answer"
        : await this.session.askPerson("permission", this.#ask(target));
    if (refusal && !this.session.isClosed) {
      this.#untold.push(`${target} (${refusal})`);
      this.session.record({ type: "notice", severity: "quiet", title: `The sandbox refused ${target}: ${refusal}.` });
    }
    return refusal;
  }

  #ask(target: string): Promise<string | undefined> {
    return new Promise((resolve) => {
      const settle = (refusal: string | undefined): void => {
        clearTimeout(timer);
        this.#waiting.delete(target);
        this.#publish();
        resolve(refusal);
      };
      const timer = setTimeout(settle, this.parts.patienceMs ?? PATIENCE_MS, "nobody answered in time");
      this.#waiting.set(target, settle);
      this.#publish();
    });
  }

  #publish(): void {
    this.session.view.set("sandbox", {
      hosts: [...this.#waiting.keys()],
      hasOwnLoopback: process.platform === "linux",
    });
  }
}
