import type { Config } from "../../engine/config.ts";
import { sameHeads, unansweredReturns } from "../../engine/inputs.ts";
import { type Entry, entries, epochOf, recorded } from "../../engine/ledger.ts";
import { splitEntry } from "../../engine/stages.ts";
import { pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import { pass, RETRY, type Verdict, waitForPerson } from "../../engine/verdict.ts";
import { CHANGE } from "../../engine/walk.ts";
import { code } from "../../text/inert.ts";
import { shortSha } from "../../text/words.ts";
import { judgeChecks } from "../checks/required.ts";
import { standingRequest } from "../landing/ready.ts";
import { MENDED, type Undoing } from "./types.ts";
import { revertLine } from "./wording.ts";

const REVIEW_CHECK = "legion/review";

export const undoingIn = (ledger: Entry[]): Undoing | undefined => entries(ledger, "undoes")[0];

/** A revert always needs its checks and a person's approval. No implementer mends it, so a failure goes to people. */
export function configForRevert(config: Config, ledger: Entry[]): Config | undefined {
  if (!undoingIn(ledger)) return undefined;
  const own = (name: string) => config.pipeline.map(splitEntry).filter((entry) => entry.name === name);
  const pipeline = [
    "implement",
    { checks: { rounds: 0 } },
    ...own("review").map(({ given }) => ({ review: Object.assign({}, given, { rounds: 0 }) })),
    "approve-merge",
    ...own("merge").map(({ name }) => name),
  ];
  return { ...config, pipeline };
}

export function beforeStep(context: StepContext): Verdict | undefined {
  const { step, ledger } = context;
  const undoing = undoingIn(ledger);
  if (!undoing) return step.last ? awaitRevert(context) : undefined;
  if (step.provides === "change") return noteMended(context, undoing) ?? theChange(context, undoing);
  return step.provides === "review" ? spareReview(context, undoing) : undefined;
}

/** What is in GitHub's queue is left to that, which tests it with the base. */
function awaitRevert(context: StepContext): Verdict | undefined {
  const { repo, ledger, see } = context;
  const revert = see("heldBy");
  if (!revert || standingRequest(ledger, pullOf(context).head)) return undefined;
  const url = pullOf(context).url.replace(/\d+$/, String(revert));
  return waitForPerson(
    `The merge queue is held: a merge broke ${code(repo.base)}, and [#${revert}](${url}) would revert it.`,
    `Approve the revert, close it, or mend ${code(repo.base)}. Legion then goes on by itself.`,
  );
}

function noteMended(context: StepContext, { holdsFor }: Undoing): Verdict | undefined {
  const { repo, ledger, see } = context;
  if (holdsFor.length === 0 || recorded(ledger, MENDED)) return undefined;
  const { passed, failed, running, absent } = judgeChecks(holdsFor, see("checks", repo.sha));
  const isMended = holdsFor.every(({ name }) => passed.some((check) => check.name === name));
  if (!isMended || failed.length + running.length + absent.length > 0) return undefined;
  const body = `${code(repo.base)} passes again at ${shortSha(repo.sha)}, so the merge queue goes on. Close this revert unless you still want it.`;
  return untilDone(context, "Letting the merge queue go on.", [{ kind: "comment", key: MENDED, thread: "pull", body }]);
}

function theChange(context: StepContext, { pull, commit }: Undoing): Verdict {
  if (unansweredReturns(context).unanswered.some(({ epoch }) => epoch === epochOf(context.ledger)))
    return waitForPerson(
      "Someone has objected to this revert, and no agent rewrites one.",
      `Close it to keep the change. Or push what it lacks, and say ${RETRY}.`,
    );
  return pass(`It reverts #${pull}.`, { ...CHANGE, value: revertLine(commit) });
}

/** One that a person or the mediator has changed is reviewed like any other change. */
function spareReview(context: StepContext, { sha: made }: Undoing): Verdict | undefined {
  if (!sameHeads(context, ["change"]).includes(made)) return undefined;
  const { head: sha } = pullOf(context);
  const reason = "An exact revert needs no review.";
  const report = { name: REVIEW_CHECK, sha, passed: true, title: "Not reviewed", summary: reason };
  const isRequired = context.see("rules").checks.some(({ name }) => name === REVIEW_CHECK);
  const effects = isRequired ? [{ kind: "check", key: `no-review:${sha}`, ...report } as const] : [];
  return untilDone(context, reason, effects) ?? { kind: "skip", reason };
}
