import { inOrder } from "../../core/permissions/details.ts";
import type { PermissionCard } from "../../core/permissions/messages.ts";
import { describeSubject } from "../../core/permissions/rule.ts";
import { shorten } from "../../core/transcript/excerpts.ts";
import type { Question } from "./requests.ts";

const TEXT_LIMIT = 20_000;
const FILE_LIMIT = 100;

/** A question for the page, which is bounded however much the agent sent. */
export function cardOf({ key, details, options, suggestion }: Question): PermissionCard {
  const { title, reason, command, input, files } = details;
  const cut = (text: string | undefined): string | undefined => text && shorten(text, TEXT_LIMIT);
  return {
    key,
    details: {
      ...details,
      title: shorten(title, 1000),
      reason: cut(reason),
      command: cut(command),
      input: cut(input),
      files: files.slice(0, FILE_LIMIT),
    },
    shortened: cut(command) !== command || cut(input) !== input || files.length > FILE_LIMIT,
    options: inOrder(options),
    ruleOffer: suggestion.length > 0 ? `Always allow ${suggestion.map(describeSubject).join(" and ")} here` : undefined,
  };
}
