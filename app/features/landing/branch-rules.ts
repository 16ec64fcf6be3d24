import type { Config } from "../../engine/config.ts";
import type { BranchRules, MergeMethod, Repository } from "../../engine/snapshot.ts";
import { pullOf, type StepContext } from "../../engine/step.ts";
import { code } from "../../text/inert.ts";
import { count, listed } from "../../text/words.ts";

const MOST_THREADS = 10;

/** What the branch's own rules want of people, which no `/legion` command can give. */
export function nativeObstacles(context: StepContext): { needsReview: boolean; reasons: string[] } {
  const rules = context.see("rules");
  // Classic protection is not listed among the rules, and shows only as a blocked pull request.
  if (!pullOf(context).blocked && rules.approvals === 0 && !rules.codeOwners && !rules.resolvedThreads) {
    return { needsReview: false, reasons: [] };
  }
  const { reviewRequired, pendingOwners, openThreads } = context.see("reviewState");
  const reasons: string[] = [];
  if (reviewRequired) {
    const reviews = count(Math.max(rules.approvals, 1), "approving GitHub review");
    reasons.push(`The branch's rules require ${reviews}, which \`/legion approve\` cannot give.`);
    if (pendingOwners.length > 0) reasons.push(`Code owners yet to review: ${listed(pendingOwners.map(code))}.`);
    const dismissed = context.see("reviews").filter((review) => review.state === "dismissed");
    if (dismissed.length > 0) reasons.push(`Dismissed: the review by ${listed(dismissed.map(({ by }) => code(by)))}.`);
  }
  if (rules.resolvedThreads && openThreads.length > 0) {
    const links = openThreads.slice(0, MOST_THREADS).map((url, index) => `[${index + 1}](${url})`);
    reasons.push(`${count(openThreads.length, "open thread")} must be resolved: ${links.join(", ")}.`);
  }
  return { needsReview: reviewRequired, reasons };
}

/** The configured method if it is allowed, else the first allowed of squash, merge and rebase. */
export function mergeMethod(config: Config, repo: Repository, rules: BranchRules): MergeMethod | undefined {
  const allowed = repo.mergeMethods.filter(
    (method) => (rules.mergeMethods?.includes(method) ?? true) && !(rules.linearHistory && method === "merge"),
  );
  return allowed.find((method) => (config.merge.method ?? method) === method);
}
