import { blocks, bySeverity, isOpen, placeOf } from "../pipeline/review/findings.ts";
import type { PanelFinding, ReviewText } from "../pipeline/review/types.ts";
import { clip } from "../text/shorten.ts";
import { count } from "../text/words.ts";

// What agents are told of reviews. It must fit in a prompt, so the more there is, the shorter each item gets.

const BUDGET = 80_000;
const MOST_ITEMS = 500;
const MOST_MINOR = 30;

function roomFor(items: unknown[]): number {
  return Math.min(Math.max(Math.floor(BUDGET / items.length), 200), 8000);
}

/** The critical findings, open ones first, and a few of the rest. */
function worthTelling(findings: PanelFinding[]): PanelFinding[] {
  const others = bySeverity(findings.filter((finding) => !blocks(finding)));
  return [...findings.filter(blocks).slice(0, MOST_ITEMS), ...others.slice(0, MOST_MINOR)];
}

export function findingsAsFeedback(findings: PanelFinding[]): string[] {
  const open = findings.filter((finding) => isOpen(finding) && !finding.gap);
  const told = worthTelling(open);
  const texts = told.map(({ id, severity, wordings }) => {
    const [lead] = wordings;
    const said = wordings.map(({ title, body, suggestion }) =>
      [title, body, suggestion && `Suggested code:\n${suggestion}`].filter(Boolean).join("\n"),
    );
    const place = lead.path ? ` at ${clip(placeOf(lead), 300)}` : "";
    return `Review finding ${id} (${severity})${place}: ${clip(said.join("\nAnother reviewer: "), roomFor(told))}`;
  });
  const untold = open.length - told.length;
  const more = untold > 0 ? `The review has ${count(untold, "more finding")}. Mend these first. ` : "";
  return [
    ...texts,
    `${more}If no critical finding is a real fault, change nothing and say why: a person then decides.`,
  ];
}

/** For later reviewers and the retro. */
export function findingsForAgents(findings: PanelFinding[]) {
  const told = worthTelling(findings.filter(({ status, gap }) => status !== "fixed" && !gap));
  return told.map(({ id, severity, status, overrule, wordings: [{ title, body, path, line }] }) => ({
    id,
    severity,
    status,
    title,
    body: clip(body, roomFor(told)),
    path,
    line,
    overruled_because: overrule && clip(overrule.why, 500),
  }));
}

export function objectionFeedback(by: string, { body, comments }: ReviewText): string[] {
  const told = comments.slice(0, MOST_ITEMS);
  const answering = told.length > 0 ? " Answer each thread in `replies`, by its number." : "";
  return [
    `${by} asked for changes.${answering} If you hold that nothing should change, change nothing and say why.`,
    ...(body ? [clip(body, BUDGET / 4)] : []),
    ...told.map((comment) => `Thread ${comment.thread} at ${comment.place}: ${clip(comment.body, roomFor(told))}`),
  ];
}
