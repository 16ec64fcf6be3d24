import { untilLanded } from "../../engine/commits.ts";
import { epochOf } from "../../engine/ledger.ts";
import { pullOf, type StepContext } from "../../engine/step.ts";
import { RETRY, type Verdict, waitForPerson } from "../../engine/verdict.ts";
import { type Wanted, work } from "../../engine/work.ts";
import { code } from "../../text/inert.ts";
import { bullets, count, paragraphs } from "../../text/words.ts";

const BY_HAND = "Resolve the conflict and push to the branch. Legion then checks and reviews the result.";

/** Undefined when there is no conflict. The resolution is a commit like any other: every gate judges it anew. */
export function resolveConflict(context: StepContext): Verdict | undefined {
  const { config, ledger, repo, runs, see } = context;
  const { mergeable, head, number, url, base } = pullOf(context);
  const mediations = runs.filter((run) => run.request.role === "mediator" && run.status !== "cancelled");
  const ofHead = mediations.filter((run) => run.sha === head);
  // GitHub forgets its answer whenever the base moves, which must not cancel a mediator at work.
  if (mergeable ?? ofHead.length === 0) return undefined;
  // Its answer can also lag: a head that holds the base cannot conflict with it.
  if (!see("behind")) return undefined;

  const conflict = `[#${number}](${url}) conflicts with ${code(base)}.`;
  const cause = `conflict:${head}`;
  if (!config.merge.mediator) return { kind: "escalate", cause, reason: conflict, remedy: BY_HAND };

  const refusals = ofHead
    .filter((run) => run.status === "succeeded")
    .map((run) => see("mediationFaults", run.id))
    .filter((faults) => faults.length > 0);
  const faults = refusals.at(-1) ?? [];
  const wanted: Wanted<"mediator"> = {
    role: "mediator",
    variant: `${head}:${refusals.length}`,
    writes: "anywhere",
    merge: repo.sha,
    feedback: faults.map((fault) => `The last resolution was not accepted. ${fault}`),
  };
  const progress = work(context, wanted);
  if ("run" in progress) return untilLanded(context, progress.run, "work") ?? waitForPerson(conflict, BY_HAND);
  if (progress.verdict.kind !== "run") return explained(progress.verdict, conflict);

  const used = mediations.filter((run) => run.status === "succeeded" && run.epoch === epochOf(ledger)).length;
  if (used >= config.merge.mediations) {
    const reason = paragraphs(`${conflict} The mediator has had ${count(used, "try", "tries")}.`, bullets(faults));
    return { kind: "escalate", cause, reason, remedy: `${BY_HAND} Or say ${RETRY} for more tries.` };
  }
  // The two sides cost several reads, and are needed only to start a run.
  const { key, title, body } = context.issue;
  const handoffs = { conflict: { ours: { key, title, intent: body }, ...see("conflictSides") } };
  const start = work(context, { ...wanted, handoffs });
  return { ...explained("verdict" in start ? start.verdict : progress.verdict, conflict), notable: true };
}

function explained(verdict: Verdict, conflict: string): Verdict {
  return { ...verdict, reason: `${conflict} ${verdict.reason}` };
}
