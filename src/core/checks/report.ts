export interface CheckResult {
  name: string;
  status: "passed" | "failed" | "skipped";
  detail?: string | undefined;
}

export interface Report {
  title: string;
  /** What the agent says of itself. */
  facts: [name: string, value: string][];
  results: CheckResult[];
}

const MARKS = { passed: "PASS", failed: "FAIL", skipped: "SKIP" };

export const countOf = ({ results }: Report, status: CheckResult["status"]): number =>
  results.filter((result) => result.status === status).length;

export function summaryOf(report: Report): string {
  const skipped = countOf(report, "skipped");
  const counts = `${countOf(report, "passed")} passed, ${countOf(report, "failed")} failed`;
  return skipped > 0 ? `${counts}, ${skipped} skipped` : counts;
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
