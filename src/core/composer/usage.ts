import type { PlanLimit, Usage } from "../thread/events.ts";

/** From here on, most agents are about to compact the conversation or to fail. */
const NEARLY_FULL = 0.85;

export interface UsageSummary {
  /** From 0 to 1, if the agent reported the context's size. */
  fullness: number | undefined;
  nearlyFull: boolean;
  /** What stands beside the meter. */
  short: string;
  details: { name: string; value: string }[];
}

/** Puts into words what the agent reported, and nothing else. */
export function summarizeUsage(
  { used, size, cost, limits = [], account }: Usage,
  locale?: string,
): UsageSummary | undefined {
  const count = (tokens: number): string => tokens.toLocaleString(locale);
  const fullness = used !== undefined && size ? Math.min(1, Math.max(0, used / size)) : undefined;
  const details: UsageSummary["details"] = [];
  if (used !== undefined) {
    const value = size ? `${count(used)} of ${count(size)} tokens` : `${count(used)} tokens`;
    details.push({ name: "Context", value });
  }
  const price = cost && formatCost(cost, locale);
  if (price) details.push({ name: "Cost", value: price });
  details.push(...limits.map((limit) => ({ name: limit.name, value: formatLimit(limit, locale) })));
  if (account) details.push({ name: "Account", value: account });
  if (details.length === 0) return undefined;

  const tokens = used === undefined ? undefined : `${used.toLocaleString(locale, { notation: "compact" })} tokens`;
  const short = fullness === undefined ? (tokens ?? price ?? "Account") : percent(fullness);
  return { fullness, nearlyFull: (fullness ?? 0) >= NEARLY_FULL, short, details };
}

const percent = (part: number): string => `${Math.round(part * 100)}%`;

function formatCost({ amount, currency }: NonNullable<Usage["cost"]>, locale: string | undefined): string {
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: amount < 1 ? 4 : 2 };
  return `${amount.toLocaleString(locale, digits)} ${currency}`;
}

function formatLimit({ used, resetsAt }: PlanLimit, locale: string | undefined): string {
  const time = { weekday: "short", hour: "numeric", minute: "2-digit" } as const;
  const parts = [
    used !== undefined && `${percent(used)} used`,
    resetsAt !== undefined && `resets ${new Date(resetsAt).toLocaleString(locale, time)}`,
  ];
  return parts.filter(Boolean).join(", ");
}
