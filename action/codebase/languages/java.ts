import { javaResolver } from "./java/resolve.ts";
import type { Language } from "./language.ts";

export const java: Language = {
  name: "java",
  extensions: /\.java$/,
  parser: async () => (await import("./java/parse.ts")).javaParser(),
  resolver: javaResolver,
  isTest: (path, { hasTests = false }) => hasTests || /(?:^|\/)test\/.*(?:Tests?|IT)\.java$/.test(path),
  publishes: () => false,
};
