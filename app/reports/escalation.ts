import type { Escalation } from "../../action/protocol/results.ts";
import type { StepSummary } from "../store/tasks.ts";
import { code, inertLine } from "../text/inert.ts";
import { bullets, listed, paragraphs } from "../text/words.ts";

/** One form for every escalation. Where no worker wrote a report, as when a limit is reached, the pipeline fills it in. */
export function escalationComment(given: {
  step: string;
  reason: string;
  remedy: string;
  report?: Escalation;
  steps: StepSummary[];
  branch?: string | null;
}): string {
  const { step, reason, remedy, report, steps, branch } = given;
  const names = (passed: boolean) =>
    steps.filter(({ kind }) => (kind === "pass" || kind === "skip") === passed).map(({ name }) => code(name));
  const section = (title: string, written: string | string[] | undefined, otherwise: string) => {
    const items = [written ?? []].flat().filter(Boolean).map(inertLine);
    return items.length > 1 ? paragraphs(`**${title}:**`, bullets(items)) : `**${title}:** ${items[0] ?? otherwise}`;
  };
  return paragraphs(
    "### Legion needs a person",
    `**Phase:** ${step ? code(step) : "before the first step"}`,
    section("Completed", report?.completed, listed(names(true)) || "nothing yet"),
    `**Blocker:** ${reason}`,
    section("Options considered", report?.options, "none that Legion may take by itself"),
    section("Remaining", report?.remaining, listed(names(false))),
    section("Expertise needed", report?.expertise, "a maintainer of this repository"),
    `**What you can do:** ${remedy}`,
    branch
      ? `To take the work over, run \`git fetch origin ${branch} && git switch ${branch}\`. Legion keeps whatever you push there; \`/legion cancel\` leaves the branch to you.`
      : undefined,
  );
}
