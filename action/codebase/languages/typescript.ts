import { IN_TEST_FOLDER } from "../paths.ts";
import type { Language } from "./language.ts";
import { scriptResolver } from "./typescript/resolve.ts";

/** JavaScript too. */
export const typescript: Language = {
  name: "typescript",
  extensions: /(?:\.d)?\.(?:[cm]?[jt]s|[jt]sx)$/,
  settings: /(?:(?:^|\/)(?:package|base)|(?:[jt]sconfig|typescript-config)[^/]*(?:\/[^/]+)?)\.json$/,
  parser: async () => (await import("./typescript/parse.ts")).parseScript,
  resolver: scriptResolver,
  isTest: (path, { hasTests = false }) =>
    /\.(?:test|spec)\.\w+$/.test(path) ||
    (hasTests && (IN_TEST_FOLDER.test(path) || /\b(?:test|spec)\.\w+$/.test(path))),
  publishes: () => true,
};
