import type { Effect, ThreadUpdate } from "../../engine/effects.ts";
import { commands, pullAccess } from "../../engine/ledger.ts";
import { pullOf, type StepContext, unlessDone } from "../../engine/step.ts";
import { blocks, type Dismissal } from "./findings.ts";
import type { Round } from "./types.ts";
import { dismissalReply, overruleText, reviewHeading, reviewOutcome } from "./wording.ts";

const reviewKey = (id: string) => `review:${id}`;

/** A review that found nothing, and that nobody asked for, is told by its check and the pull request's description. */
function isNews({ ledger }: StepContext, { findings, absent, answered }: Round): boolean {
  const wasAskedFor = pullAccess(ledger) !== "own" || commands(ledger, "review").length > 0;
  // What was found beside red checks, and mended in the same round, nobody has seen.
  const hasPosted = ledger.some(({ key }) => key.startsWith(reviewKey("")));
  const told = findings.filter(({ status }) => hasPosted || status !== "fixed");
  return wasAskedFor || told.length + absent.length > 0 || !answered.some(({ independent }) => independent);
}

/** The review, its threads and its check. A dismissal changes the verdict, and so brings a new check. */
export function roundEffects(context: StepContext, id: string, round: Round): Effect[] {
  const { head } = pullOf(context);
  const dismissed = round.findings.filter(({ status }) => status === "dismissed").length;
  return [
    ...unlessDone(context, reviewKey(id), () => (isNews(context, round) ? { kind: "review", round } : undefined)),
    ...unlessDone(context, `threads:${id}`, () => {
      const updates = round.findings.flatMap((finding): ThreadUpdate[] => {
        if (finding.news === "fixed") return [{ thread: finding.id, resolve: true }];
        return finding.news === "refuted" ? [{ thread: finding.id, reply: overruleText(finding) }] : [];
      });
      return updates.length > 0 ? { kind: "threads", updates } : undefined;
    }),
    ...unlessDone(context, `check:${id}:${head}:${dismissed}`, () => ({
      kind: "check",
      name: "legion/review",
      sha: head,
      passed: !round.findings.some(blocks),
      title: reviewOutcome(round.findings),
      summary: reviewHeading(round),
    })),
  ];
}

export function dismissalEffects(context: StepContext, dismissals: Dismissal[]): Effect[] {
  return dismissals.flatMap((dismissal) => {
    const { command, finding, why } = dismissal;
    const answer = unlessDone(context, `dismissal:${command.key}`, () => ({
      kind: "comment",
      thread: command.thread,
      body: dismissalReply(dismissal),
    }));
    if (!finding || !why) return answer;
    const closing = unlessDone(context, `threads:${command.key}`, () => ({
      kind: "threads",
      updates: [{ thread: finding.id, reply: dismissalReply(dismissal), resolve: true }],
    }));
    return [...answer, ...closing];
  });
}
