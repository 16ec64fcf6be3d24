import type { Verdict } from "./verdict.ts";

const LONGEST_ISSUE = 150_000;

/** The text goes into every prompt, and a text that was cut would not be the one that a person approved. */
export function issueTooLong({ body }: { body: string }): Verdict | undefined {
  if (body.length <= LONGEST_ISSUE) return undefined;
  return {
    kind: "escalate",
    cause: "issue-length",
    reason: `The issue's text has ${body.length} characters, and the limit is ${LONGEST_ISSUE}.`,
    remedy: "Shorten it, or move the bulk to a file in the repository. Legion then goes on by itself.",
  };
}
