/** Begins the answer to a confined Codex's hook where the call's own card already shows the refusal. */
export const REFUSED_BY_RULES = "Refused under the user's rules.";
