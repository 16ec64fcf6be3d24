import { MINUTE } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { hasWaited } from "../../engine/bounds.ts";
import { entries, pullAccess, recorded } from "../../engine/ledger.ts";
import type { Run, RunRequest } from "../../engine/run.ts";
import type { StepContext, TaskContext } from "../../engine/step.ts";
import { doing, type Verdict } from "../../engine/verdict.ts";
import { isLegionCheck, newestAttempts } from "../checks/required.ts";
import { type Account, accountOf, type Description, onlyFromChecks, roundsOf } from "./account.ts";
import { messageFor } from "./messages.ts";
import { prefixOf } from "./pull-title.ts";

export function describe({ issue }: TaskContext, work: Account, criteria: string[]): Description {
  return { work, criteria, revision: digest(work, criteria, issue.title) };
}

export function openPull(context: StepContext, criteria: string[]): Verdict {
  const description = describe(context, accountOf(roundsOf(context)), criteria);
  return doing("Opening the pull request.", [{ kind: "openPull", key: "pull", ...description }]);
}

/** Comes before the run's commit, so that the checks which that starts are given the new title. */
export function rewordPull(context: StepContext, run: Run, criteria: string[]): Verdict | undefined {
  // The words of someone else's pull request are theirs.
  if (!context.pull || pullAccess(context.ledger) !== "own") return undefined;
  const rounds = roundsOf(context, run);
  const wanted = describe(context, accountOf(rounds), criteria);
  const first = accountOf(rounds.slice(0, 1));
  const written = entries(context.ledger, "worded");
  if (wanted.revision === (written.at(-1) ?? describe(context, first, criteria)).revision) return undefined;
  return doing("Bringing the pull request's title and description up to date.", [
    { kind: "rewordPull", key: `worded:${written.length}`, ...wanted, first },
  ]);
}

/** What an implementer whose work has come back is shown of the pull request's words, and may do about them. */
export function wordsForRound(
  context: StepContext,
  returns: { from: string }[],
): Partial<Pick<RunRequest, "handoffs" | "oldTitles">> {
  const { pull, ledger } = context;
  if (!pull || pullAccess(ledger) !== "own") return {};
  const { title, summary, sections } = accountOf(roundsOf(context));
  const title_set_by_person = pull.title !== (entries(ledger, "worded").at(-1) ?? pull).title || undefined;
  // One that lost its prefix to the history's style is new when it is given again.
  const oldTitles = [pull.title, ...(title && !prefixOf(title) ? [title] : [])];
  return {
    handoffs: { pull_request: { title: pull.title, title_set_by_person, summary, sections } },
    oldTitles: onlyFromChecks(returns) ? oldTitles : undefined,
  };
}

/**
 * After a round that changed only the title, the checks that failed must judge again. Actions gives a re-run the
 * title of the first run, and starts nothing on an edit unless the workflow asks, so only a new commit is sure to.
 */
export function checkNewTitle(context: StepContext, run: Run): Verdict | undefined {
  const key = `new-title:${run.id}`;
  if (!run.request.oldTitles || context.head !== run.sha || recorded(context.ledger, key)) return undefined;
  if (roundsOf(context).find((round) => round.run.id === run.id)?.changes !== false) return undefined;
  const failed = newestAttempts(context.see("checks")).filter(
    ({ name, conclusion = "success" }) =>
      !isLegionCheck(name) && !["success", "skipped", "neutral"].includes(conclusion),
  );
  const reason = "Having the checks judge the new title.";
  if (failed.length === 0) return doing(reason, [{ kind: "record", key, fact: { kind: "done" } }]);
  // An app that checks titles hears of the edit, and answers by itself.
  if (!failed.some(({ workflow }) => workflow) && !hasWaited(context, { key, minutes: 1 })) {
    const deadline = { key, minutes: 30, remedy: "Run the failed checks again." };
    return { kind: "wait", reason, deadline, againInMs: MINUTE };
  }
  const message = messageFor(context, { subjects: ["Run the checks on the new title"], type: "chore" });
  return doing(reason, [{ kind: "emptyCommit", key, sha: run.sha, message }]);
}
