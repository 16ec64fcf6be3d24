import { defineConfig } from "vitest/config";

const stories = {
  // Loading the App anew for each file would take longer than its stories do.
  isolate: false,
  experimental: { fsModuleCache: true },
  execArgv: ["--max-semi-space-size=64"],
  testTimeout: 120_000,
  hookTimeout: 60_000,
};

/** Every world then holds its traffic to GitHub's published description. */
const env = { LEGION_CONFORMANCE: "1" };

export default defineConfig({
  test: {
    globalSetup: "test/support/build.js",
    // Stories spend much of their time waiting on child processes and sockets.
    maxWorkers: "150%",
    projects: [
      {
        test: {
          ...stories,
          name: "main",
          // Every Node process would read these at its start, and no test here uses TLS.
          env: { NODE_EXTRA_CA_CERTS: "" },
          include: ["test/**/*.test.ts"],
          exclude: ["test/{tools,live}/**"],
        },
      },
      {
        test: { name: "tools", include: ["test/tools/**/*.test.ts"], env, testTimeout: 300_000, hookTimeout: 300_000 },
      },
      { test: { ...stories, name: "conformance", include: ["test/stories/**/*.test.ts"], env } },
    ],
  },
});
