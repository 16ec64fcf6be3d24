import type { Finding } from "../../../action/protocol/review.ts";

export interface PersonReview {
  id: number;
  by: string;
  state: "approved" | "changes_requested" | "dismissed";
  sha: string;
}

export interface ReviewState {
  /** GitHub's own word that the branch's rules want another approving review. */
  reviewRequired: boolean;
  pendingOwners: string[];
  openThreads: string[];
}

export interface ReviewFacets {
  /** The latest verdict of each person with write access. */
  reviews: () => PersonReview[];
  reviewText: (reviewId: number) => string[];
  reviewState: () => ReviewState;
}

export interface ReviewEffects {
  review: { sha: string; heading: string; findings: Finding[]; whole?: string };
}

export type ReviewFacts = Record<never, never>;
