import { createHash } from "node:crypto";

/** Something that a workspace's own files ask for, and that must not take effect unseen. */
export interface WorkspaceValue {
  /** What the value is for, such as `agent:claude`. */
  key: string;
  question: string;
  /** The value as the person sees it. Exactly this text is accepted, so any change to it is asked about again. */
  detail: string;
}

/** The part of VS Code's `Memento` that is needed here. */
export interface StateStore {
  get<T>(key: string): T | undefined;
  update(key: string, value: unknown): PromiseLike<void>;
}

/** Knows which of a workspace's values the person has seen and accepted. A refusal is not remembered. */
export class Consent {
  readonly #asking = new Map<string, Promise<boolean>>();

  constructor(
    private readonly workspaceState: StateStore,
    private readonly ask: (value: WorkspaceValue) => PromiseLike<boolean>,
  ) {}

  has(value: Pick<WorkspaceValue, "key" | "detail">): boolean {
    return this.workspaceState.get(stateKey(value.key)) === digest(value.detail);
  }

  /** Asks unless the value is already accepted. Callers that want the same value at once share one question. */
  async request(value: WorkspaceValue): Promise<boolean> {
    if (this.has(value)) return true;
    const id = `${value.key}:${digest(value.detail)}`;
    const answer = this.#asking.get(id) ?? this.#askAndRecord(value).finally(() => this.#asking.delete(id));
    this.#asking.set(id, answer);
    return answer;
  }

  async #askAndRecord(value: WorkspaceValue): Promise<boolean> {
    if (!(await this.ask(value))) return false;
    await this.workspaceState.update(stateKey(value.key), digest(value.detail));
    return true;
  }
}

const stateKey = (key: string): string => `consent.v1.${key}`;
const digest = (text: string): string => createHash("sha256").update(text).digest("hex");
