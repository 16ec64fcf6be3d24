import { defineConfig } from "vitest/config";

// Apart from the project's config, so that no other command can spend money or touch a real repository.
export default defineConfig({ test: { include: ["test/live/*.test.ts"], testTimeout: 0, hookTimeout: 60_000 } });
