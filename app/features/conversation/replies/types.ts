import type { Amended, Response } from "../../../../action/protocol/replies.ts";
import { type Entry, entries, recorded } from "../../../engine/ledger.ts";
import type { Service } from "../../../trackers/tracker.ts";

/** The name of the feature, of its runs' step, and of the service of a task that only answers. */
export const CONVERSATION = "conversation";

/** An issue, a ticket or a pull request. */
export interface Place {
  service: Service;
  ref: string;
  onPull: boolean;
}

/** Something that a person who may direct Legion wrote in plain words. */
export interface Remark {
  /** The comment's. */
  id: string;
  by: string;
  mayApprove: boolean;
  text: string;
  url: string;
  /** Unknown for words that came as a command. */
  at?: number;
  place: Place;
  /** The review that it is part of. */
  review?: number;
  /** `id` is that of the thread's first comment, and `opening` its text, where Legion wrote it. */
  thread?: { id: number; line: string; opening?: string };
  /** It names Legion, or can be meant for nobody else. */
  addressed: boolean;
  /** It plainly asks for a change, so no model need say so. */
  isRequest?: boolean;
}

export interface Reading extends Omit<Response, "kind"> {
  /** `unread`: no model could look at it, and `body` says why. */
  kind: Response["kind"] | "unread";
  /** For a change of mind: no amendment could be made of it, so the architect writes the requirements again. */
  rewrites?: boolean;
}

/** A comment in a review thread that is still open. */
export type ThreadComment = Pick<Remark, "id" | "by" | "text" | "url" | "at" | "thread">;

declare module "../../../engine/ledger.ts" {
  interface Facts {
    remark: Remark;
    reading: { reading: Reading };
    /** Remarks that went back together, as the return with this cause. */
    remarksSent: { cause: string; remarks: string[] };
    /** It holds for the revision `of` the architect's requirements. Unless `entitled`, it must be approved. */
    amendment: { of: string; amended: Amended; by: string[]; words: string[]; entitled: boolean };
  }
}

declare module "../../../engine/effects.ts" {
  interface Effects {
    /** Without a body, it is a reaction. */
    reply: { to: Remark; body?: string };
  }
}

declare module "../../../engine/snapshot.ts" {
  interface Facets {
    approvingReviews: () => { id: number; by: string; at: number }[];
    /** What people with write access have said in them. */
    openThreads: () => ThreadComment[];
    /** The diff of a pull request that has no task. */
    patchOf: (pull: number) => string;
  }
}

export const remarkKey = ({ id }: { id: string }) => `remark:${id}`;
export const readingKey = (id: string) => `reading:${id}`;
export const replyKey = ({ id }: { id: string }) => `replied:${id}`;

export function readingOf(ledger: Entry[], { id }: Remark): Reading | undefined {
  return entries(ledger, "reading").find(({ reading }) => reading.remark === id)?.reading;
}

/** The remark asks Legion to wait or stop, or for all that Legion knows it does. A reply does not settle that. */
export function mayObject(reading: Reading | undefined): boolean {
  if (reading?.kind === "command") return /\b(?:pause|cancel|kill|reject)\b/i.test(reading.command ?? "");
  return reading?.kind === "unread";
}

/** Those that are neither answered nor known to need no answer. */
export function unanswered(ledger: Entry[]): Entry<"remark">[] {
  return entries(ledger, "remark").filter(
    (remark) => !recorded(ledger, replyKey(remark)) && readingOf(ledger, remark)?.kind !== "none",
  );
}
