import { inSchema, listed } from "./coverage-table.ts";

const VERSIONS = { client: [1, 2], server: [1] };

/** Where the table in docs/protocol.md differs from what the tests had on the wire. */
export function coverageGaps(seen) {
  return Object.entries(VERSIONS).flatMap(([side, versions]) =>
    versions.flatMap((version) => {
      const keys = new Set(inSchema(version).map(({ key }) => key));
      return listed.flatMap(({ kind, name, [side]: claim }) => {
        const fact = `${side} ${version} ${kind} ${name}`;
        if (kind.endsWith("capability") || !keys.has(`${kind} ${name}`)) return [];
        if (claim === "yes") return seen.has(fact) ? [] : [`No passing test has this on the wire: ${fact}`];
        // Tests also send updates that are meant to be ignored.
        return kind === "method" && seen.has(fact) ? [`The table says no, but a test has it on the wire: ${fact}`] : [];
      });
    }),
  );
}

/** Fails a run of all the unit tests that leaves a gap. Only the whole run can tell, so this is no test itself. */
export default class CoverageReporter {
  onInit(vitest) {
    this.vitest = vitest;
  }

  async onTestRunEnd(modules, _errors, outcome) {
    const unit = modules.filter(({ project }) => project.name === "unit");
    if (outcome !== "passed" || unit.length === 0 || this.vitest.config.testNamePattern) return;
    if (unit.length < (await unit[0].project.globTestFiles()).testFiles.length) return;

    const tests = unit.flatMap(({ children }) => [...children.allTests("passed")]);
    const gaps = coverageGaps(new Set(tests.flatMap((test) => test.meta().wire ?? [])));
    this.vitest.logger.log(gaps.join("\n") || "Each method and update that docs/protocol.md claims was on the wire.");
    if (gaps.length > 0) process.exitCode = 1;
  }
}
