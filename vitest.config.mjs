import { defineConfig } from "vitest/config";

// Time limits are generous, because many tests start real processes and none measures speed.
const project = (name, timeout, options) => ({
  test: {
    name,
    setupFiles: ["test/support/check-sent-messages.ts"],
    testTimeout: timeout,
    hookTimeout: timeout,
    expect: { poll: { timeout: timeout / 3, interval: 20 } },
    ...options,
  },
});

const quick = {
  // A worker loads the code once for all its files, so a test must put back whatever it changes.
  isolate: false,
  env: {
    // Node reads these certificates as it starts, which triples the time that takes. No test here needs them.
    NODE_EXTRA_CA_CERTS: "",
    // Or git's upkeep goes on after a commit has returned, and changes a repository while a test reads or removes it.
    GIT_CONFIG_PARAMETERS: "'gc.autoDetach=false'",
  },
};

// These spend long in git, and what they show depends on its version.
const onEachGit = [
  "test/git/*.test.ts",
  "test/pull-request/proposal.test.ts",
  "test/worktrees/{property,upstream}.test.ts",
];

export default defineConfig({
  test: {
    // Tests mostly wait for other processes, so no core needs to be kept free.
    maxWorkers: "100%",
    reporters: ["default", "./test/acp/coverage-reporter.ts"],
    projects: [
      project("unit", 60_000, {
        include: ["test/**/*.test.{ts,tsx}"],
        exclude: ["test/agents/**", "test/package/**", ...onEachGit],
        ...quick,
      }),
      project("agents", 180_000, { include: ["test/agents/*.test.ts"], globalSetup: "test/agents/support/install.ts" }),
      project("git", 120_000, {
        include: [...onEachGit, "test/worktrees/migrate.test.ts"],
        ...quick,
      }),
      project("package", 300_000, { include: ["test/package/*.test.ts"] }),
    ],
  },
});
