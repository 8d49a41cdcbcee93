/** A question from the agent to the person. */
export interface Elicitation {
  message: string;
}

export interface ElicitationAnswer {
  action: "accept" | "decline" | "cancel";
}
