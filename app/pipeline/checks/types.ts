export interface Check {
  id: number;
  name: string;
  /** The app and workflow it came from. Checks of one source and name are attempts at the same thing. */
  source: string;
  suite: number | undefined;
  /** Undefined until it has completed. */
  conclusion: string | undefined;
  url: string;
}

export interface BranchRules {
  approvals: number;
  codeOwners: boolean;
  resolvedThreads: boolean;
  linearHistory: boolean;
  mergeMethods: string[] | undefined;
}

export interface CheckFacets {
  checks: () => Check[];
  /** The relevant part of a failed check's log, with its annotations. */
  checkFailure: (checkId: number) => string;
  rules: () => BranchRules;
}

export interface CheckEffects {
  check: { name: string; sha: string; passed: boolean; title: string; summary: string };
  rerun: { sha: string; suite: number | undefined; checks: { name: string; id: number }[] };
}

export interface CheckFacts {
  rerun: { sha: string; checks: { name: string; id: number }[] };
}
