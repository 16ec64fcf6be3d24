import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/build.js",
    // Stories spend much of their time waiting on child processes and sockets.
    maxWorkers: "150%",
    projects: [
      {
        test: {
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: ["test/tools/**"],
          // Loading the App anew for each file would take longer than its stories do.
          isolate: false,
          // In a run this short, V8's optimising compiler costs more than it saves.
          execArgv: ["--no-opt"],
          experimental: { fsModuleCache: true },
          testTimeout: 120_000,
          hookTimeout: 60_000,
        },
      },
      { test: { name: "tools", include: ["test/tools/**/*.test.ts"], testTimeout: 300_000, hookTimeout: 300_000 } },
    ],
  },
});
