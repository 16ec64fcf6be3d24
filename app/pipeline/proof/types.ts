import type { Weakening } from "../../integrity/types.ts";

export interface ChangedFile {
  path: string;
  previousPath?: string;
  status: "added" | "changed" | "deleted";
  onlyMoved: boolean;
}

export interface ChangedFiles {
  files: ChangedFile[];
  /** False where GitHub cut the list short. */
  complete: boolean;
}

export interface ProofFacets {
  /** What the head changes, from its merge base. */
  changedFiles: () => ChangedFiles;
  /** What in that change weakens the tests or the checks. */
  weakenings: () => Weakening[];
}
