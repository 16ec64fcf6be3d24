import { type Plan, Requirements } from "../../../action/protocol/results.ts";
import { CritiqueRounds, criticSeats, critiqued } from "../../engine/critique.ts";
import { postKey, recorded } from "../../engine/ledger.ts";
import { ifBigger, ifSimpler } from "../../engine/skips.ts";
import { defineStep, type StepContext, stepOptions } from "../../engine/step.ts";
import { MAX_DETAILS } from "../../engine/telling.ts";
import { doing } from "../../engine/verdict.ts";
import type { Feature } from "../../runtime/feature.ts";
import { code, inertBlock, inertLine } from "../../text/inert.ts";
import { shorten } from "../../text/shorten.ts";
import { bullets, count, paragraphs } from "../../text/words.ts";

const planStep = defineStep({
  name: "plan",
  reads: ["requirements"],
  options: stepOptions({ rounds: CritiqueRounds }),
  uses: ["requirements"],
  provides: "plan",
  optional: true,
  skipIf: "criteria > 0 && expected_files <= 3",
  skipReason: "The change is small, and its criteria say enough.",
  returns: { to: "requirements", rounds: 3 },
  seats: (config) => [{ role: "planner" }, ...criticSeats(config, [])],

  decide(context) {
    if (Requirements.safeParse(context.handoffs.requirements?.value).data?.tasks) {
      return { kind: "skip", reason: "Each task of the graph is planned on its own." };
    }
    const progress = critiqued(context, {
      author: { role: "planner" },
      draftName: "plan",
      rounds: context.options.rounds,
      warnings: overlooked,
    });
    if ("verdict" in progress) return progress.verdict;

    const { run } = progress;
    const { id, result, url } = run;
    const key = postKey("plan", run);
    const bigger = ifBigger(context, run);
    if (bigger) return bigger;
    const body = paragraphs(planComment(result), planContext(result));
    if (isForPeople(context) && !recorded(context.ledger, key)) {
      return doing("Posting the plan.", [{ kind: "comment", key, thread: "issue", body, whole: url }]);
    }
    const hint = ifSimpler(
      run,
      result.steps.flatMap((step) => step.files),
    );
    return {
      kind: "pass",
      reason: `Planned ${count(result.steps.length, "step")}.`,
      handoff: { revision: id, value: result },
      record: {
        details: { title: "The plan", text: shorten(body, MAX_DETAILS, url), inStatus: !isForPeople(context) },
      },
      hint,
    };
  },
});

/** A plan is a post of its own where a person acts on it next. Otherwise it is folded into the status. */
function isForPeople({ stages, name }: StepContext): boolean {
  const later = stages.slice(stages.findIndex((stage) => stage.name === name) + 1);
  return later.find(({ step }) => step.approval || step.provides === "change")?.step.provides !== "change";
}

/** Only a sure use of what the plan says it breaks is worth another draft. An older worker's warnings are guesses. */
function overlooked({ impact, scope }: Plan): string[] {
  const remedy = "Add it to a step, or say in the summary why it is unaffected.";
  return (scope === "bigger" ? [] : (impact?.findings ?? []))
    .filter(({ kind }) => kind === "caller")
    .map(({ title, body }) => `Impact analysis: ${title}\n${body} ${remedy}`);
}

export function planComment({ summary, steps }: Plan): string {
  const lines = steps.map(({ title, files, depends_on }, index) => {
    const where = files.length > 0 ? `: ${files.map(code).join(", ")}` : "";
    const order = depends_on?.length ? `after ${inertLine(depends_on.join(", "))}` : "can run in parallel";
    const after = depends_on && index > 0 ? ` (${order})` : "";
    return `${index + 1}. ${inertLine(title)}${where}${after}`;
  });
  return paragraphs("### Plan", inertBlock(summary), lines.join("\n"));
}

/** What follows the steps in a plan's comment. */
export function planContext({ impact, lessons = [], lessons_given = [] }: Plan): string {
  const findings = impact?.findings.map(({ title }) => inertLine(title)) ?? [];
  const named = [...new Set([...lessons, ...lessons_given])];
  return paragraphs(
    findings.length > 0 && paragraphs("**Impact beyond these files**", bullets(findings)),
    named.length > 0 && paragraphs("**Lessons that bear on it**", bullets(named.map(code))),
  );
}

export const plan: Feature = { name: "plan", steps: [planStep] };
