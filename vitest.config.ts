import { defineConfig } from "vitest/config";

const BROKER_TESTS = "test/kafka/**/*.test.ts";
const limits = { testTimeout: 120_000, hookTimeout: 300_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { ...limits, name: "unit", include: ["test/**/*.test.ts"], exclude: [BROKER_TESTS] } },
      // These share one broker, which starts only if one of them is to run.
      { test: { ...limits, name: "kafka", include: [BROKER_TESTS], globalSetup: "test/support/kafka-setup.ts" } },
    ],
  },
});
