import { AgentError } from "../core/errors.ts";
import { fields } from "./json.ts";
import type { Quirks } from "./quirks.ts";
import { readError, readTrouble } from "./read/errors.ts";

/** An error from the agent that keeps its JSON-RPC code. */
export class Refusal extends AgentError {
  readonly code: unknown;

  constructor(error: unknown, { meansSignIn, trouble }: Quirks = {}) {
    const { code, data } = fields(error);
    const { kind, message } = readError(error);
    super(meansSignIn?.(code, message) ? "signInRequired" : kind, message);
    this.code = code;
    const [stated, known] = [readTrouble(error), trouble?.of({ code, message, data: fields(data) })];
    this.trouble = stated ? { ...stated, resetsAt: stated.resetsAt ?? known?.resetsAt } : known;
  }
}
