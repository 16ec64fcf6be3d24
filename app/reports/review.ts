import type { Finding } from "../../action/protocol/review.ts";
import type { Run } from "../pipeline/run.ts";
import { code, inertBlock, inertLine } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { bullets, count, paragraphs, shortSha } from "../text/words.ts";

const SEVERITIES = { critical: "🔴 Critical", warning: "🟡 Warning", note: "🔵 Note" } as const;

/** Computed from the findings alone: what a reviewer says of the change as a whole counts for nothing. */
export function reviewOutcome(findings: Finding[]): string {
  const number = (severity: Finding["severity"]) => findings.filter((found) => found.severity === severity).length;
  if (number("critical") > 0) return `Blocked by ${count(number("critical"), "critical finding")}`;
  return number("warning") > 0 ? `Passed with ${count(number("warning"), "warning")}` : "Clean";
}

export function reviewHeading(given: {
  runs: Run<{ summary: string }>[];
  sha: string;
  title: string;
  independent: boolean;
}): string {
  const reviewers = given.runs.map(({ agent, request, result }) => {
    const who = `${code(agent?.name ?? "")} (${inertLine(`${agent?.family}, ${request.focus}`)})`;
    return `${who}: ${inertLine(clip(result.summary, 1000))}`;
  });
  return paragraphs(
    `### Review of ${shortSha(given.sha)}: ${given.title}`,
    !given.independent && "⚠️ No reviewer is of another model family than the author: the config waives that.",
    bullets(reviewers),
  );
}

export function placeOf({ path, line }: Finding): string {
  return path ? `${path}${line ? `:${line}` : ""}` : "";
}

export function findingText(finding: Finding, { withPlace }: { withPlace: boolean }): string {
  const place = withPlace && finding.path ? ` (${code(placeOf(finding))})` : "";
  const title = `**${SEVERITIES[finding.severity]}:** ${inertLine(clip(finding.title, 300))}${place}`;
  return paragraphs(title, inertBlock(finding.body));
}

export function findingAsFeedback(finding: Finding): string {
  const place = finding.path ? ` at ${placeOf(finding)}` : "";
  return `Review finding (${finding.severity})${place}: ${finding.title}\n${clip(finding.body, 8000)}`;
}

export function bySeverity(findings: Finding[]): Finding[] {
  const order = Object.keys(SEVERITIES);
  return findings.toSorted((one, other) => order.indexOf(one.severity) - order.indexOf(other.severity));
}
