import type { Blocker, Issue, Service } from "../trackers/tracker.ts";
import type { Entry } from "./ledger.ts";
import type { Run } from "./run.ts";
import type { Needs, StepSummary } from "./verdict.ts";

export type MergeMethod = "squash" | "merge" | "rebase";

export interface RepoSettings {
  defaultBranch: string;
  mergeMethods: MergeMethod[];
}

export interface Repository extends RepoSettings {
  /** The branch that the task lands on. */
  base: string;
  /** The tip of `base`. */
  sha: string;
  /** The default branch's tip, which the config and the skills come from. */
  trustedSha: string;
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
export interface Facets {
  rules: () => BranchRules;
  blockers: () => Blocker[];
  /** The latest verdict of each person with write access. */
  reviews: () => PersonReview[];
  reviewText: (reviewId: number) => ReviewText;
  reviewState: () => ReviewState;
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
  onIssues?: boolean;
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
    branch?: string;
    /** The steps as they last stood. */
    steps?: StepSummary[];
  };
  /** Its body holds only what a person can see. `revision` names that text less its ticks, and `verbatim` with them. */
  issue: Issue & { revision: string; verbatim?: string };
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

export interface BranchRules {
  approvals: number;
  codeOwners: boolean;
  resolvedThreads: boolean;
  linearHistory: boolean;
  mergeMethods: string[] | undefined;
  checks: { name: string; appId?: number }[];
  mergeQueue: boolean;
}

export interface PersonReview {
  id: number;
  by: string;
  state: "approved" | "changes_requested" | "dismissed";
  sha: string;
  /** The requests for changes that the same person made straight before this one. */
  earlier?: number[];
}

export interface ReviewText {
  body: string;
  /** `thread` is the id of the thread's first comment. */
  comments: { thread: number; place: string; body: string }[];
}

export interface ReviewState {
  /** GitHub's own word that the branch's rules want another approving review. */
  reviewRequired: boolean;
  pendingOwners: string[];
  openThreads: string[];
}

export const PERIODS = ["run", "issue", "hour", "day", "month"] as const;

export type Period = (typeof PERIODS)[number];

/** In dollars, models and runner minutes together. */
export interface Budget {
  limits: Record<Period, number>;
  spent: Record<Exclude<Period, "run">, number>;
  /** The most that `/legion budget` can give an issue. */
  ceiling: number;
  /** What one task of this repository has usually cost. */
  typical?: number;
  /** For a task with no change yet, near a limit: what it is likely to need, and what the tasks before it still do. */
  needs?: { own: number; ahead: number };
}
