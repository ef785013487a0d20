import { defineConfig } from "vitest/config";
import { LongestFirst } from "./test/support/order.js";

/** `--mode drills` runs those that are too long for every change. */
export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === "drills" ? "test/**/*.drill.ts" : "test/**/*.test.ts"],
    globalSetup: "test/support/install-programs.ts",
    // The long tests spend most of their time in the provider's fixed waits, so more of them than cores can overlap.
    maxWorkers: mode === "drills" ? 1 : 4,
    sequence: { sequencer: LongestFirst },
    testTimeout: mode === "drills" ? 3_600_000 : 900_000,
    hookTimeout: 900_000,
    env: {
      // No test downloads a chart. Those that need the real ones get them under another name.
      KEELSON_CHART_DIR: "/nonexistent",
      UPSTREAM_CHART_DIR: process.env.KEELSON_CHART_DIR ?? "",
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    },
  },
}));
