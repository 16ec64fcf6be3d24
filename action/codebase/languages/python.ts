import type { Language } from "./language.ts";
import { pythonResolver } from "./python/resolve.ts";

export const python: Language = {
  name: "python",
  extensions: /\.pyi?$/,
  parser: async () => (await import("./python/scan.ts")).scanPython,
  resolver: pythonResolver,
  isTest: (path) => /(?:^|\/)(?:test_[^/]*|[^/]*_tests?|tests)\.py$/.test(path),
  publishes: ({ path, name, isInternal }) =>
    isInternal && !name.startsWith("_") && /(?:^|\/)__init__\.pyi?$/.test(path),
};
