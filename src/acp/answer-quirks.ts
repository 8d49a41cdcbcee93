import type { PermissionOption } from "../core/agent.ts";
import type { Keeping } from "../core/permissions/grant.ts";

/** What an agent does on one answer to a request for permission, which the protocol does not say. */
export type AnswerQuirk = (
  option: PermissionOption,
  toolKind: string | undefined,
) => Pick<PermissionOption, "endsTurn" | "keeping"> | undefined;

const MODE = { keeping: { until: "mode" } } as const;
const PROCESS = { keeping: { until: "restart" } } as const;
const inFile = (file: string): { keeping: Keeping } => ({ keeping: { until: "removed", file } });

/** It has one id for every "always", so only the name tells them apart. */
export const claudeAnswer: AnswerQuirk = ({ name, kind }) => {
  if (name === "No, keep planning") return { endsTurn: true };
  if (kind !== "allow_always") return undefined;
  if (name === "Yes, allow all edits during this session")
    return { keeping: { until: "mode", unreported: "acceptEdits" } };
  if (name.endsWith("this session")) return PROCESS;
  return /don't ask again|commands$/.test(name) ? inFile(".claude/settings.local.json") : undefined;
};

export const codexAnswer: AnswerQuirk = ({ id }) => {
  if (id === "cancel" || id === "revise_plan") return { endsTurn: true };
  if (id.includes("session")) return PROCESS;
  return id.includes("policy_amendment") ? inFile("~/.codex/rules/default.rules") : undefined;
};

export const geminiAnswer: AnswerQuirk = ({ id, kind }, toolKind) => {
  if (kind !== "allow_always" || id === "proceed_always_and_save") return undefined;
  return toolKind === "edit" ? MODE : PROCESS;
};

export const qwenAnswer: AnswerQuirk = ({ id }, toolKind) => {
  if (id === "proceed_always_project") return inFile(".qwen/settings.json");
  if (id === "proceed_always_user") return inFile("~/.qwen/settings.json");
  return id === "proceed_always" && toolKind === "edit" ? MODE : undefined;
};

export const openCodeAnswer: AnswerQuirk = ({ kind }) => (kind === "allow_always" ? PROCESS : undefined);
