import type { Finding } from "../../../action/protocol/review.ts";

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

export interface ReviewEffects {
  review: { round: Round };
}

export interface ReviewFacts {
  reviewed: Round;
}

declare module "../../engine/effects.ts" {
  interface Effects extends ReviewEffects {}
}

declare module "../../engine/ledger.ts" {
  interface Facts extends ReviewFacts {}
}
