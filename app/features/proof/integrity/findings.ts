import type { Level } from "../finding.ts";

/** A file's text on each side of a change. A side on which it does not exist is undefined. */
export interface FileVersions {
  path: string;
  previousPath?: string;
  before?: string;
  after?: string;
}

export interface Change {
  /** The changed files that bear on the checks. */
  files: FileVersions[];
  /** The settings files beside and above the changed ones, as the base has them, by path. */
  settings: Record<string, string>;
  /** Every path that the change touches, and those of them that it deletes. */
  paths: string[];
  deleted: string[];
}

export interface Found {
  kind: "deleted" | "skipped" | "assertions" | "cases" | "suppression" | "settings" | "hook" | "unreadable";
  level: Level;
  path: string;
  line?: number;
  /** Plain text, which quotes the change. */
  what: string;
  /** What an acceptance is bound to, beyond the words of `what`. */
  content?: string;
}

/** Those of `these` that are left once each of `those` has cancelled one that has its key. */
export function without<T>(these: T[], those: T[], keyOf: (item: T) => string = String): T[] {
  const counts = new Map<string, number>();
  for (const key of those.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return these.filter((item) => {
    const left = counts.get(keyOf(item)) ?? 0;
    counts.set(keyOf(item), left - 1);
    return left <= 0;
  });
}
