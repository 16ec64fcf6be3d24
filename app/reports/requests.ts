import { paragraphs } from "../text/words.ts";

// The comments in which Legion asks something of a person.

export function requirementsRequest(given: { written: boolean; changed?: "issue" | "requirements" }): string {
  const change = given.changed === "issue" ? "The issue's text was edited" : "The requirements were rewritten";
  return paragraphs(
    `**Approval needed:** ${given.written ? "are the requirements above" : "is this issue"} what you want built?`,
    given.changed && `${change} since Legion last asked, so no earlier approval counts.`,
    "Reply `/legion approve` or add the label `approved`. To ask for changes, reply `/legion reject <why>`.",
  );
}
