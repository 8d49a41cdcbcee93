import type { SignInRequest } from "../sessions/services.ts";
import type { Session } from "../sessions/session.ts";
import { SignInFlow, type SignInServices } from "./flow.ts";

/** The sign-ins that are waiting for the person, at most one in each session. */
export class SignIns {
  readonly #flows = new Map<Session, SignInFlow>();

  constructor(private readonly services: SignInServices) {}

  readonly signIn = async (session: Session, request: SignInRequest): Promise<void> => {
    const flow = new SignInFlow(session, request, this.services);
    this.#flows.set(session, flow);
    await flow.run().finally(() => this.#flows.delete(session));
  };

  of(session: Session): SignInFlow | undefined {
    return this.#flows.get(session);
  }
}
