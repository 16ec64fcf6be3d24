import type { Finding } from "../../../action/protocol/review.ts";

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

export interface Reviewer {
  /** Names its place on the panel, from one round to the next. */
  seat: string;
  agent: string;
  family: string;
  focus: string;
  /** Its family wrote none of the change. */
  independent: boolean;
}

/** One reviewer's words for a defect. */
export type Wording = Finding & { by: Reviewer };

/** One defect, however many reviewers raised it and in however many rounds. */
export interface PanelFinding {
  id: string;
  severity: Finding["severity"];
  /** From the last round that raised it. The first gives its title and its place. */
  wordings: [Wording, ...Wording[]];
  /** The commit on which it was last raised. */
  sha: string;
  status: "open" | "fixed" | "refuted" | "dismissed";
  /** Who refuted or dismissed it. */
  overrule?: { by: string; why: string; families: string[] };
  /** What this round changed about it, if anything. */
  news?: "raised" | "fixed" | "refuted";
  /** It names files that went unread, which only a person can accept. */
  gap?: boolean;
}

/** What the panel made of one commit. */
export interface Round {
  sha: string;
  answered: (Reviewer & { summary: string; url?: string })[];
  /** The seats that gave no answer. */
  absent: { seat: string; focus: string }[];
  /** Every finding so far, as it stood after this round. */
  findings: PanelFinding[];
}

/** The thread of a finding, by its id, or a person's, by the id of its first comment. */
export interface ThreadUpdate {
  thread: string | number;
  reply?: string;
  resolve?: boolean;
}

export interface ReviewFacets {
  /** The latest verdict of each person with write access. */
  reviews: () => PersonReview[];
  reviewText: (reviewId: number) => ReviewText;
  reviewState: () => ReviewState;
}

export interface ReviewEffects {
  review: { round: Round };
  threads: { updates: ThreadUpdate[] };
}

export interface ReviewFacts {
  reviewed: Round;
}
