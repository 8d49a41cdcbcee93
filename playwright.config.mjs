import { defineConfig } from "@playwright/test";

export default defineConfig({
  globalSetup: "./test/e2e/support/install.ts",
  // Desktop windows would take the focus from each other. Under code-server, `-- --workers 2` saves a quarter.
  workers: 1,
  // Generous, because a test is a long story and none measures speed.
  timeout: 420_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: [["list", { printSteps: true }]],
  testDir: "test/e2e",
  testMatch: "*.spec.ts",
});
