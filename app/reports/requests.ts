import { code } from "../text/inert.ts";
import { listedUpTo, paragraphs } from "../text/words.ts";

export function requirementsRequest(given: {
  written: boolean;
  /** The files that a child's own architect names, and its parent's graph did not. */
  beyond: string[];
  changed?: "issue" | "requirements";
}): string {
  const change = given.changed === "issue" ? "The issue's text was edited" : "The requirements were rewritten";
  return paragraphs(
    `**Approval needed:** ${given.written ? "are the requirements above" : "is this issue"} what you want built?`,
    given.beyond.length > 0 &&
      `They go beyond the files that were approved with the parent's graph: ${listedUpTo(100, given.beyond.map(code))}.`,
    given.changed && `${change} since Legion last asked, so no earlier approval counts.`,
    "Reply `/legion approve` or add the label `approved`. To ask for changes, reply `/legion reject <why>`.",
  );
}
