export interface CheckResult {
  name: string;
  status: "passed" | "failed" | "skipped" | "warned";
  detail?: string | undefined;
}

export interface Report {
  title: string;
  /** What the agent says of itself. */
  facts: [name: string, value: string][];
  results: CheckResult[];
  /** Checks were skipped because the agent wants a sign-in. */
  needsSignIn?: boolean;
}

const MARKS = { passed: "PASS", failed: "FAIL", skipped: "SKIP", warned: "WARN" };

export const countOf = ({ results }: Report, status: CheckResult["status"]): number =>
  results.filter((result) => result.status === status).length;

export function summaryOf(report: Report): string {
  const [skipped, warned] = [countOf(report, "skipped"), countOf(report, "warned")];
  const counts = [
    `${countOf(report, "passed")} passed`,
    `${countOf(report, "failed")} failed`,
    warned > 0 && `${warned} ${warned === 1 ? "warning" : "warnings"}`,
    skipped > 0 && `${skipped} skipped`,
  ];
  return (
    (report.needsSignIn ? "not signed in, so most checks could not run; " : "") + counts.filter(Boolean).join(", ")
  );
}

/** Plain text, since it quotes the agent. */
export function formatReport(report: Report): string {
  const width = Math.max(0, ...report.facts.map(([name]) => name.length));
  const facts = report.facts.map(([name, value]) => `${name.padEnd(width)}  ${value.replace(/\s+/g, " ")}`);
  const checks = report.results.flatMap(({ name, status, detail }) => [
    `${MARKS[status]}  ${name}`,
    ...(detail?.split(/\r\n?|\n/).map((line) => `        ${line}`) ?? []),
  ]);
  const sections = [[`${report.title}: ${summaryOf(report)}`], facts, checks];
  return sections.flatMap((lines) => (lines.length > 0 ? [`${lines.join("\n")}\n`] : [])).join("\n");
}
