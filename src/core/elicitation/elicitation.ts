import type { Field, FormValues } from "./form.ts";

/** A question from the agent to the person: a form to fill in, or an address to visit. */
export type Elicitation = {
  message: string;
  /** The title of the subagent that asks. */
  subagent?: string | undefined;
} & (
  | { mode: "form"; title?: string | undefined; description?: string | undefined; fields: Field[] }
  | { mode: "url"; url: string }
);

export interface ElicitationAnswer {
  action: "accept" | "decline" | "cancel";
  /** Only for a form that is accepted. */
  values?: FormValues | undefined;
}

/** The address, if it is one that a browser may be sent to. Any other scheme could run a command or open a program. */
export function webAddress(url: string): URL | undefined {
  const address = URL.canParse(url) ? new URL(url) : undefined;
  return address?.protocol === "https:" || address?.protocol === "http:" ? address : undefined;
}
