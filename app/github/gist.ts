import { digest } from "../digest.ts";
import { APPROVED_LABEL, NEEDS_APPROVAL, NEEDS_INPUT } from "../pipeline/labels.ts";
import type { Issue } from "../trackers/tracker.ts";

/**
 * A digest of what a task goes by in its issue, which Legion's own comments and labels leave as it is.
 * There is none while the issue is labelled as approved: it matters when that was done, which the issue does not show.
 */
export function gistOf({ title, body, open, labels, blocked }: Issue): string | undefined {
  if (labels.includes(APPROVED_LABEL)) return undefined;
  const others = labels.filter((label) => label !== NEEDS_APPROVAL && label !== NEEDS_INPUT);
  return digest(title, body, open, others.sort(), blocked);
}
