import { createHash } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import type { CodebaseIndex } from "../../action/codebase/model.ts";
import { deserialiseIndex, serialiseIndex } from "../../action/codebase/serialise.ts";

/** One file for each indexed folder, in the user's cache and never in the working tree. */
export function cacheFileFor(root: string): string {
  const { XDG_CACHE_HOME: given = "" } = process.env;
  const name = createHash("sha256").update(root).digest("hex").slice(0, 32);
  return join(isAbsolute(given) ? given : join(homedir(), ".cache"), "legion", "index", `${name}.gz`);
}

export const loadIndex = (file: string): Promise<CodebaseIndex | undefined> =>
  readFile(file).then(deserialiseIndex, () => undefined);

/** Writing a large index takes longer than parsing a few files again. */
export const isWorthSaving = ({ index, parsed }: { index: CodebaseIndex; parsed: number }, previous?: CodebaseIndex) =>
  parsed > index.sources.size / 100 ||
  index.history.head !== previous?.history.head ||
  index.history.shallow !== previous.history.shallow;

export function saveIndex(file: string, index: CodebaseIndex): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // Renamed into place, so that a second command never reads half of it.
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, serialiseIndex(index));
  renameSync(draft, file);
}
