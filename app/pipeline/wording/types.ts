import type { Contribution } from "../../reports/commit-message.ts";
import type { Convention } from "../../reports/pull-title.ts";

/** What the implementer says of the whole change, as it stands after its latest round. */
export interface Account {
  title?: string;
  /** The title answers a check, which knows the repository's rule better than its history does. */
  exactTitle?: boolean;
  summary: string;
  sections?: Record<string, string>;
}

export interface WordingFacets {
  convention: () => Convention;
  /** The App's name and address, as its commits have them. */
  ownIdentity: () => string;
  /** The pull request's commits that others made. */
  contributions: () => Contribution[];
}

export interface Description {
  work: Account;
  criteria: string[];
  /** Names all that the text is made from. */
  revision: string;
}

export interface WordingEffects {
  openPull: Description;
  /** `first` is what the pull request was opened with, for a task whose ledger does not hold that text. */
  rewordPull: Description & { first: Account };
  emptyCommit: { sha: string; message: string };
}

export interface WordingFacts {
  /** Legion's own text for the pull request. Whatever differs from it there is a person's edit. */
  worded: { revision: string; title: string; body: string };
}
