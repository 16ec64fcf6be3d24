import { goResolver } from "./go/resolve.ts";
import type { Language } from "./language.ts";

export const go: Language = {
  name: "go",
  extensions: /\.go$/,
  settings: /(?:^|\/)go\.mod$/,
  parser: async () => (await import("./go/parse.ts")).goParser(),
  resolver: goResolver,
  importsFolders: true,
  isTest: (path) => path.endsWith("_test.go"),
  publishes: () => false,
};
