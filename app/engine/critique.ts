import { z } from "zod";
import type { ResultOf, Role } from "../../action/protocol/results.ts";
import { fenced } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { count, paragraphs } from "../text/words.ts";
import type { Config } from "./config.ts";
import { epochOf } from "./ledger.ts";
import type { Run } from "./run.ts";
import type { StepContext } from "./step.ts";
import { RETRY, type Verdict } from "./verdict.ts";
import { type Wanted, work, workAll } from "./work.ts";

/** How many drafts the critics see before a person is asked. With 0 there are no critics. */
export const CritiqueRounds = z.int().min(0).max(10).default(3);

const MOST_OBJECTIONS = 50;

export function criticSeats(config: Config, authors: string[]) {
  const seats = config.roles.critics ?? [{ agent: undefined, focus: "general" }];
  return seats.map(({ agent, focus }) => ({ role: "critic" as const, agent, focus, avoid: authors }));
}

interface Critique<R extends Role> {
  author: Wanted<R>;
  /** The handoff under which the critics get the draft, and what it is called in a report. */
  draftName: string;
  rounds: number;
  /** What code finds wrong. No critic is paid for such a draft. */
  faults?(draft: ResultOf<R>, runId: string): string[];
  /** What code suspects and cannot prove. The author hears it once, which uses up no round. */
  warnings?(draft: ResultOf<R>): string[];
  needsCritics?(draft: ResultOf<R>): boolean;
}

/** Has the author draft, and critics judge side by side, until a draft draws no critical finding. */
export function critiqued<R extends Role>(
  context: StepContext,
  critique: Critique<R>,
): { run: Run<ResultOf<R>> } | { verdict: Verdict } {
  const { author, draftName, rounds } = critique;
  let previous: { draft: unknown; objections: string[] } | undefined;
  let used = 0;
  let warned = false;
  for (let round = 1; ; round++) {
    const progress = work(context, {
      resumes: author.role,
      ...author,
      variant: `${author.variant}:${round}`,
      handoffs: { ...author.handoffs, ...(previous && { previous_draft: previous.draft }) },
      feedback: previous?.objections ?? author.feedback,
    });
    if ("verdict" in progress) return progress;
    const judged = objectionsTo(context, progress.run, critique);
    if ("verdict" in judged) return judged;
    const objections = judged.objections.slice(0, MOST_OBJECTIONS);
    const warnings: string[] = warned ? [] : (critique.warnings?.(progress.run.result) ?? []);
    if (objections.length + warnings.length === 0) return progress;

    warned ||= warnings.length > 0;
    previous = { draft: progress.run.result, objections: [...objections, ...warnings] };
    if (objections.length === 0) continue;
    if (progress.run.epoch === epochOf(context.ledger)) used++;
    if (used < Math.max(rounds, 1)) continue;
    const reason = paragraphs(
      `The ${draftName} still has faults after ${count(used, "round")}:`,
      fenced(clip(objections.join("\n\n"), 4000)),
    );
    const remedy = `Reply with a hint or say ${RETRY} for more rounds, or make the issue's text clearer.`;
    return { verdict: { kind: "escalate", cause: progress.run.id, reason, remedy, takesAnswer: true } };
  }
}

function objectionsTo<R extends Role>(
  context: StepContext,
  draft: Run<ResultOf<R>>,
  { author, draftName, rounds, faults, needsCritics }: Critique<R>,
): { objections: string[] } | { verdict: Verdict } {
  const objections = faults?.(draft.result, draft.id) ?? [];
  if (objections.length > 0 || rounds === 0 || needsCritics?.(draft.result) === false) return { objections };
  const progress = workAll(
    context,
    criticSeats(context.config, draft.agent ? [draft.agent.family] : []).map((seat, index) => ({
      ...seat,
      variant: `${draft.id}:${index}`,
      handoffs: { ...author.handoffs, [draftName]: draft.result },
      readOnly: true,
    })),
  );
  if ("verdict" in progress) return progress;
  const findings = progress.runs.flatMap((run) => run.result.findings);
  const of = (severity: string) =>
    findings
      .filter((finding) => finding.severity === severity)
      .map(({ title, body }) => `Critic's finding (${severity}): ${title}\n${clip(body, 4000)}`);
  return { objections: of("critical").length > 0 ? [...of("critical"), ...of("warning")] : [] };
}
