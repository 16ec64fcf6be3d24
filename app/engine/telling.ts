// What steps tell people without a post of their own. The pull request's description and the status gather it.

declare module "./verdict.ts" {
  interface GateRecord {
    /** Its reason is part of the case, and stands unfolded under this label. */
    inCase?: string;
    /** Markdown lines that stop nothing, folded into the description. */
    notes?: string[];
    /** Markdown for the description, under a heading. */
    told?: { title: string; text: string };
    /** Markdown of at most `MAX_DETAILS` characters, folded into the description, and with `inStatus` there too. */
    details?: { title: string; text: string; inStatus?: boolean };
    /** The criteria that it found met. `evidence` is a line of Markdown. */
    criteria?: { text: string; evidence: string }[];
    /** Files that deserve the approver's first look. */
    lookAt?: string[];
  }

  interface Handoff {
    /** The post that shows it, while that is left to a later step. */
    post?: { key: string; body: string };
  }
}

declare module "./step.ts" {
  interface Step<Options> {
    /** Its own `skipIf`, in words. */
    skipReason?: string;
  }
}

export const MAX_DETAILS = 8000;
