import type { PermissionOption } from "../../core/agent.ts";
import { dialogText, inOrder, isRejection } from "../../core/permissions/details.ts";
import type { Sessions } from "../sessions/sessions.ts";
import { type PermissionRequests, type Question, rejectOnce } from "./requests.ts";

export interface DialogButton {
  title: string;
  /** Without either, the button answers `cancelled`. */
  option?: PermissionOption;
  reviews?: boolean;
}

export interface DialogScreen {
  /** Resolves, in a later task, when a dialog that opens would keep the keyboard. */
  ready(): Promise<void>;
  isWanted(): boolean;
  /** Resolves to undefined for Escape and for the editor's own Cancel. */
  show(heading: string, text: string, buttons: DialogButton[]): PromiseLike<DialogButton | undefined>;
  review(question: Question): void;
  sayExpired(): void;
}

/** Puts the active session's questions in dialogs, one at a time. Each question has its card meanwhile. */
export class DialogQueue {
  /** These are left to their cards, and hold up the dialogs behind them. */
  readonly #underReview = new WeakSet<Question>();
  #isOpen = false;

  constructor(
    private readonly sessions: Sessions,
    private readonly requests: PermissionRequests,
    private readonly screen: DialogScreen,
  ) {
    requests.onDidChange(() => void this.#next());
    sessions.onDidChangeActive(() => void this.#next());
  }

  review(question: Question): void {
    this.#underReview.add(question);
    this.screen.review(question);
  }

  async #next(): Promise<void> {
    // Stop withdraws its requests one by one, and a dialog that opened in between could not be closed.
    await this.screen.ready();
    const { active } = this.sessions;
    const questions = active ? this.requests.of(active) : [];
    const [question] = questions;
    if (!question || this.#isOpen || !this.screen.isWanted() || questions.some((q) => this.#underReview.has(q))) return;

    const { text, whole } = dialogText(question.details);
    this.#isOpen = true;
    try {
      this.#act(question, await this.screen.show(question.details.heading, text, buttonsOf(question.options, whole)));
    } catch {
      // The editor refuses dialogs while it runs extension tests.
      this.#underReview.add(question);
    }
    this.#isOpen = false;
    await this.#next();
  }

  #act(question: Question, button: DialogButton | undefined): void {
    if (!this.requests.find(question.session, question.key)) {
      if (button) this.screen.sayExpired();
    } else if (button?.reviews) this.review(question);
    else question.answer(button ? button.option : rejectOnce(question.options));
  }
}

/** Enter presses the first button and, on macOS, Cmd+D the second, so neither of those ever approves. */
function buttonsOf(options: PermissionOption[], mayApprove: boolean): DialogButton[] {
  const offered = inOrder(options).filter((option) => mayApprove || isRejection(option));
  return [
    { title: "Review", reviews: true },
    ...(offered.some(isRejection) ? [] : [{ title: "Reject" }]),
    ...offered.map((option) => ({ title: option.name, option })),
  ];
}
