import type { CiJob } from "./ci-steps.ts";

/** What a toolchain is worked out from. */
export interface Project {
  paths: string[];
  files: Record<string, string>;
  jobs: CiJob[];
}

export interface Toolchain {
  language: "Python" | "JavaScript" | "TypeScript" | "Go" | "Rust" | "Java";
  manager: string;
  setup: string[];
  /** Whether it has tests that the `tdd` gate can run. */
  hasTests: boolean;
  /** Unset in a workspace, where the worker finds each package's own runner. */
  testCommand?: string;
  /** Builds what the tests import. */
  prepare?: string;
  /** What the project asks for and `setup` does not provide, as lines of Markdown. */
  gaps?: string[];
}

/** Package managers go here: it needs no root, and a runner that is used again keeps nothing of it. */
export const TOOLS = "$RUNNER_TEMP/tools";

export const onPath = (folder: string) => `echo "${folder}" >> "$GITHUB_PATH"`;

export const quoted = (word: string) => (/^[\w@./:=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Joins the parts of a command that are there. */
export const command = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(" ");
