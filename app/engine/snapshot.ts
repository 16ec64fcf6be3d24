import type { CheckFacets } from "../features/checks/types.ts";
import type { GraphFacets } from "../features/graph/types.ts";
import type { WordingFacets } from "../features/implement/account.ts";
import type { ProofFacets } from "../features/proof/types.ts";
import type { ReviewFacets } from "../features/review/types.ts";
import type { Issue, Service } from "../trackers/tracker.ts";
import type { Budget } from "./budget.ts";
import type { Entry } from "./ledger.ts";
import type { Run } from "./run.ts";
import type { Needs } from "./verdict.ts";

export type MergeMethod = "squash" | "merge" | "rebase";

export interface Repository {
  defaultBranch: string;
  /** The default branch's tip. */
  sha: string;
  mergeMethods: MergeMethod[];
}

export interface Pull {
  number: number;
  url: string;
  title: string;
  body: string;
  state: "open" | "closed" | "merged";
  draft: boolean;
  head: string;
  base: string;
  /** Null while GitHub works it out. */
  mergeable: boolean | null;
  /** A branch rule stands in the way. */
  blocked: boolean;
}

/** What a step can ask to see. Each is read only when a step that is reached asks for it. */
export interface Facets extends CheckFacets, GraphFacets, ReviewFacets, ProofFacets, WordingFacets {
  /** When a person who may approve last added this label. */
  labelledByApprover: (label: string) => { position: number; by: string } | undefined;
  /** `team` reads `org/slug`. */
  inTeam: (team: string, login: string) => boolean;
  /** Whether the head lacks commits that the base has. */
  behind: () => boolean;
  /** The head's files against the base, with the lines changed in each. Undefined when there are too many to list. */
  diff: () => { path: string; lines: number }[] | undefined;
  commit: (sha: string) => { parents: string[]; paths: string[]; complete: boolean };
}

export type FacetRequest = {
  [Name in keyof Facets]: { name: Name; args: Parameters<Facets[Name]> };
}[keyof Facets];

export type Observation = { value: unknown } | { error: string };

export function facetKey({ name, args }: { name: string; args: unknown[] }): string {
  return [name, ...args].join(":");
}

/** A wait with a deadline, and when it began. */
export interface Waiting {
  key: string;
  since: number;
}

export interface Snapshot {
  task: {
    service: Service;
    /** What Legion last told people it needs of them. */
    needs?: Needs;
    waiting?: Waiting;
    switch?: { scope: string; state: "killed" | "paused"; set_by: string };
    /** How many pull requests are ahead in the merge queue. Undefined when this one is not in it. */
    queuePlace?: number;
  };
  /** Its body holds only what a person can see, and `revision` names that text. */
  issue: Issue & { revision: string };
  repo: Repository;
  budget?: Budget;
  /** Where people reach the App, for links. */
  appUrl: string;
  /** The tip of the task's branch, once there is one. */
  head?: string;
  pull?: Pull;
  /** Oldest first. */
  runs: Run[];
  ledger: Entry[];
  facets: Record<string, Observation>;
}
