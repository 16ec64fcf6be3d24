/** One name, or one whole module, that a file takes from elsewhere. */
export interface Import {
  /** As it is written in the source. Empty for a name that needs no import, such as one of the same Go package. */
  module: string;
  /** Absent for the module itself, and `*` for all of its names. */
  name?: string;
  /** What the file calls it, if that is neither `name` nor `module`. A path has `.` between its parts. */
  local?: string;
  /** The name under which other files can take it from this one. */
  offeredAs?: string;
  /** The attributes that the file reads from it. For `*`, the words that might have come from it. */
  members?: string[];
}

export interface Definition {
  name: string;
  signature: string;
  line: number;
  /** The signatures of a class's public members. */
  members?: string[];
}

/** What a file's content says on its own, so that it holds for as long as the content's hash does. */
export interface Facts {
  imports: Import[];
  definitions: Definition[];
  /** The public names, where the file lists them itself. */
  declared?: string[];
  /** The package that a Go or Java file says it is in. */
  package?: string;
  /** It calls a test framework. */
  hasTests?: boolean;
  problem?: string;
}

export interface Source {
  /** Git's blob id for the content. */
  id: string;
  facts?: Facts;
  /** The text of a file that steers resolution, such as a tsconfig.json. */
  settings?: string;
  problem?: string;
}

export interface History {
  head: string;
  shallow: boolean;
  /** Each under its latest name. */
  paths: string[];
  /** Newest first, as positions in `paths`. */
  commits: number[][];
  /** Pairs of an earlier name and the latest. */
  renames: [string, string][];
}

/** Never changed once it is built. */
export interface CodebaseIndex {
  /** Every regular file, sorted, with `/` between folders. */
  paths: string[];
  sources: Map<string, Source>;
  history: History;
  warnings: string[];
}
