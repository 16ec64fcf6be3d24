import { z } from "zod";
import { type CommitKind, entries } from "../../engine/ledger.ts";
import type { Run } from "../../engine/run.ts";
import { pullOf, type StepContext } from "../../engine/step.ts";
import { accountOf, roundsOf } from "./account.ts";
import { type CommitWords, commitMessage, squashMessage } from "./commit-message.ts";
import { summaryAsEdited } from "./pull-edits.ts";
import { pullTitle } from "./pull-title.ts";

function signOff({ config, see }: StepContext): string | undefined {
  return config.sign_off === true ? see("ownIdentity") : config.sign_off || undefined;
}

/** Every commit that Legion puts on a branch gets its message here. */
export function messageFor(context: StepContext, words: CommitWords): string {
  const { issue, pull, see } = context;
  return commitMessage({
    title: pull?.title,
    ...words,
    issue,
    convention: see("convention"),
    signOff: signOff(context),
  });
}

export function baseMergeMessage(context: StepContext, summary?: string): string {
  return messageFor(context, { subjects: [`Merge branch '${context.repo.base}'`], summary, type: "chore" });
}

export function runMessage(context: StepContext, run: Run<{ summary: string }>, made: CommitKind): string {
  const { summary } = run.result;
  if (run.request.merge) return baseMergeMessage(context, summary);
  if (made === "lessons")
    return messageFor(context, { subjects: ["Record what this change taught"], summary, type: "docs" });
  const rounds = roundsOf(context, run);
  const result = rounds.find((round) => round.run.id === run.id)?.result;
  if (!result) return messageFor(context, { summary });
  const { title } = accountOf(rounds);
  // A title that an earlier commit bears says nothing of this one.
  const isNew = title !== accountOf(rounds.filter((round) => round.run.id !== run.id)).title;
  const subjects = [result.commit_subject, isNew ? title : undefined];
  const { issue, pull, see } = context;
  return messageFor(context, {
    subjects,
    summary,
    title: pull?.title ?? pullTitle({ issue, proposed: title, ...see("convention") }),
  });
}

/** The message of the commit that a squash or a merge puts on the default branch. */
export function finalMessage(context: StepContext): { title: string; message: string } {
  const { issue, task, ledger, handoffs, see } = context;
  const { number, title, body } = pullOf(context);
  // A change that no implementer made says what it is in its handoff.
  const summary = accountOf(roundsOf(context)).summary || z.string().catch("").parse(handoffs.change?.value);
  const written = entries(ledger, "worded").at(-1)?.body;
  return squashMessage({
    title,
    pull: number,
    summary: written ? summaryAsEdited({ summary, written, current: body }) : summary,
    issue: { ...issue, service: task.service },
    approvers: z.array(z.string()).default([]).parse(handoffs.approval?.value),
    contributions: see("contributions"),
    signOff: signOff(context),
  });
}
