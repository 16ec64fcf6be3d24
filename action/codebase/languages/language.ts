import type { Facts, Import } from "../model.ts";

export interface Project {
  paths: ReadonlySet<string>;
  /** The text of each file that matches the language's `settings`. */
  settings: ReadonlyMap<string, string>;
  factsOf(path: string): Facts | undefined;
  warn(path: string, problem: string): void;
}

/** A file, or a name in it. */
export interface Target {
  path: string;
  name?: string;
}

/** `source` is UTF-8 with Unix line ends. `extension` is what the language's `extensions` matched. */
export type Parse = (source: Buffer, extension: string) => Facts;
/** Gives undefined for what is not in the repository. */
export type Resolve = (importer: string, wanted: Import) => Target | undefined;

export interface Language {
  /** As `codebase.languages` has it. */
  name: string;
  extensions: RegExp;
  /** The files whose text the resolver needs. */
  settings?: RegExp;
  /** Called only when a file has to be parsed, so that a heavy parser can be imported here. */
  parser(): Promise<Parse>;
  resolver(project: Project): Resolve;
  /** An import takes every file of a folder, and those files need none to use each other. */
  importsFolders?: boolean;
  /** A file that `hasTests` tests itself. */
  keepsTestsInside?: boolean;
  isTest(path: string, facts: Facts): boolean;
  /** Whether a name that a file imports and offers on is part of its API. */
  publishes(offer: { path: string; name: string; isInternal: boolean }): boolean;
}
