import type { Language } from "./language.ts";
import { rustResolver } from "./rust/resolve.ts";

export const rust: Language = {
  name: "rust",
  extensions: /\.rs$/,
  settings: /(?:^|\/)Cargo\.toml$/,
  parser: async () => (await import("./rust/parse.ts")).rustParser(),
  resolver: rustResolver,
  keepsTestsInside: true,
  isTest: (path) => /(?:^|\/)tests(?:\/|\.rs$)/.test(path),
  publishes: () => true,
};
