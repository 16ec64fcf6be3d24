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
          exclude: ["test/{tools,live}/**"],
          // Loading the App anew for each file would take longer than its stories do.
          isolate: false,
          experimental: { fsModuleCache: true },
          execArgv: ["--max-semi-space-size=64"],
          // Every Node process would read these at its start, and no test here uses TLS.
          env: { NODE_EXTRA_CA_CERTS: "" },
          testTimeout: 120_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: "tools",
          include: ["test/tools/**/*.test.ts"],
          // Every world then holds its traffic to GitHub's published description.
          env: { LEGION_CONFORMANCE: "1" },
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
