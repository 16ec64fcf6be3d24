import { askAnsweredBy, asks, headSeenBefore, presentAsk, sameAsk, standingApprovals } from "../../engine/approvals.ts";
import { answerUncounted, mayApprove, whoMayApprove } from "../../engine/approvers.ts";
import { budgetLine } from "../../engine/budget.ts";
import type { Ask, Entry, ThreadName } from "../../engine/ledger.ts";
import { mentions, withReminder } from "../../engine/reminder.ts";
import type { Pull } from "../../engine/snapshot.ts";
import { defineStep, pullOf, type StepContext, stepOptions, unlessDone, untilDone } from "../../engine/step.ts";
import { type GateRecord, pass, waitForPerson } from "../../engine/verdict.ts";
import { code, inertLine } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { bullets, listed, listedUpTo, paragraphs, shortSha } from "../../text/words.ts";
import { nativeObstacles } from "../landing/branch-rules.ts";

export const approveMerge = defineStep({
  name: "approve-merge",
  reads: ["change", "lessons", "conversation"],
  options: stepOptions({}),
  needs: ["change"],
  provides: "approval",
  approval: true,
  returns: { to: "change", rounds: 0 },

  decide(context) {
    const { ledger, name, sameHeads } = context;
    const pull = pullOf(context);

    const reviews = context.see("reviews");
    const objection = reviews.find((review) => review.state === "changes_requested");
    if (objection) {
      // It has been acted on. Only its author can say that it is met.
      const who = code(objection.by);
      return waitForPerson(
        `${who} asked for changes. The implementer has answered.`,
        `${who}: please review it again.`,
      );
    }

    const { ask, replaces } = presentAsk(ledger, name, sameHeads);
    const commands = standingApprovals(ledger).filter((command) => approves(context, { command, ask }));
    const requests = asks(ledger, name).filter((asked) => sameAsk(asked.ask, ask));
    const approvals = [
      ...commands,
      ...reviews.filter((review) => review.state === "approved" && sameHeads.includes(review.sha)),
    ];
    const approvers = [...new Set(approvals.filter((approval) => mayApprove(context, approval)).map(({ by }) => by))];
    if (approvers.length > 0) {
      const request = requests.at(-1);
      const evidence = request ? [{ label: "The request for approval", url: request.url }] : [];
      const record = { sha: pull.head, approvedBy: approvers, evidence };
      return pass(`Approved by ${listed(approvers.map(code))}.`, { revision: pull.head, value: approvers }, record);
    }

    const native = nativeObstacles(context);
    const how = native.needsReview
      ? "Give the pull request an approving GitHub review. Legion takes that as its own approval too."
      : "Reply `/legion approve` on the pull request, or give it an approving review. To ask for changes, reply `/legion reject <why>`.";
    const remedy = how + whoMayApprove(context);
    const request = {
      pull,
      since: replaces?.revision,
      overrules: overrulesSoFar(context),
      warnings: context.passed.flatMap(({ verdict }) => ("record" in verdict && verdict.record?.warnings) || []),
      obstacles: native.reasons,
      remedy,
    };
    const threads: ThreadName[] =
      context.task.service === "github" || context.issue.stale ? ["pull"] : ["pull", "issue"];
    const effects = threads.flatMap((thread) =>
      unlessDone(context, `ask:${name}:${ask.round}:${thread}`, () => ({
        kind: "comment",
        thread,
        body: paragraphs(
          mergeRequest({
            ...request,
            files: context.see("diff"),
            whom: mentions(context, thread === "pull" ? "github" : context.task.service),
          }),
          budgetLine(context, 0),
        ),
        ask,
      })),
    );
    const waiting = `[#${pull.number}](${pull.url}) is waiting for approval at ${shortSha(pull.head)}.`;
    const reason = [waiting, ...native.reasons].join(" ");
    return (
      untilDone(context, "Asking for approval.", effects) ??
      answerUncounted(context, commands) ??
      withReminder(context, requests, { kind: "wait", needs: "pull-approval", reason, remedy })
    );
  },
});

function approves({ ledger, name, sameHeads }: StepContext, given: { command: Entry<"command">; ask: Ask }): boolean {
  const { command, ask } = given;
  if (command.reviewedSha !== undefined) return sameHeads.includes(command.reviewedSha);
  // Elsewhere than on the pull request, "approve" can only mean what Legion last asked for there.
  if (command.thread === "issue") return sameAsk(askAnsweredBy(asks(ledger), command)?.ask, ask);
  const answered = askAnsweredBy(asks(ledger, name), command);
  const early = answered === undefined;
  return (early || sameAsk(answered.ask, ask)) && sameHeads.includes(headSeenBefore(ledger, command) ?? "");
}

function overrulesSoFar({ passed }: StepContext) {
  return passed.flatMap(({ name: step, verdict }) => {
    const record = "record" in verdict ? verdict.record : undefined;
    return (record?.overrules ?? []).map((overrule) => ({ ...overrule, step }));
  });
}

// What Legion says to the people who review and approve a pull request.

const MOST_FILES = 100;

export function mergeRequest(given: {
  pull: Pull;
  /** Mentions, ready to lead a sentence. */
  whom?: string;
  since?: string;
  overrules: (NonNullable<GateRecord["overrules"]>[number] & { step: string })[];
  warnings?: string[];
  /** Undefined when there are too many to list. */
  files: { path: string; lines: number }[] | undefined;
  obstacles: string[];
  remedy: string;
}): string {
  const { pull, whom = "", since, warnings = [], obstacles, remedy } = given;
  const changes = `[the head moved](${pull.url}/files/${since}..${pull.head})`;
  const overrules = given.overrules.map(
    ({ step, what, by, why }) =>
      `${code(step)}: ${inertLine(clip(what, 500))} — by ${code(by)}: ${inertLine(clip(why, 1000))}`,
  );
  return paragraphs(
    `**Approval needed:** ${whom}may Legion merge [#${pull.number}](${pull.url}) at ${shortSha(pull.head)}? The description says what was checked.`,
    since && `Since Legion asked at ${shortSha(since)}, ${changes}, so no earlier approval counts.`,
    overrules.length > 0 && paragraphs("**Let through on someone's word:**", bullets(overrules)),
    warnings.length > 0 && paragraphs("**Before you approve:**", bullets(warnings)),
    withoutLines(given.files),
    obstacles.length > 0 && paragraphs("**The branch's rules:**", bullets(obstacles)),
    remedy,
  );
}

/** Taken from GitHub, so that it does not hang on a reviewer owning up to what it passed over. */
function withoutLines(files: { path: string; lines: number }[] | undefined): string | false {
  if (!files) return "**Look for binary and moved files yourself:** the change has too many files to list them.";
  const paths = files.filter(({ lines }) => lines === 0).map(({ path }) => code(clip(path, 300)));
  return (
    paths.length > 0 &&
    `**No lines for a reviewer to read**, as in a binary, moved or empty file: ${listedUpTo(MOST_FILES, paths)}.`
  );
}
