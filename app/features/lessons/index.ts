import { z } from "zod";
import type { Plan } from "../../../action/protocol/results.ts";
import { untilLanded } from "../../engine/commits.ts";
import { entries, recorded } from "../../engine/ledger.ts";
import { defineStep, type StepContext, stepOptions } from "../../engine/step.ts";
import { doing, pass } from "../../engine/verdict.ts";
import { type Wanted, work } from "../../engine/work.ts";
import { code, inertBlock, inertLine } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { bullets, count, paragraphs } from "../../text/words.ts";

/** One for the task, although a retro is held again if the work goes back after it. */
const COMMENT = "retro";

export const retro = defineStep({
  name: "retro",
  options: stepOptions({ short: z.boolean().default(false) }),
  needs: ["change"],
  uses: ["requirements", "plan", "review"],
  survives: ["base-merge", "lessons"],
  seats: () => [{ role: "retro" }],

  decide(context) {
    const { ledger, options } = context;
    const history = entries(ledger, "return").map(({ from, feedback }) => ({
      returned_by: from,
      feedback: feedback.map((text) => clip(text, 2000)),
    }));
    const side: Wanted<"retro"> = { role: "retro", judgesHead: true, handoffs: { history } };

    // The implementer only speaks, and the reader writes for both: so there is one commit, and no lesson twice.
    const agent = options.short ? undefined : resumableImplementer(context);
    const first = agent
      ? work(context, { ...side, agent, variant: "implementer", focus: "implementer", resumes: "implementer" })
      : undefined;
    if (first && "verdict" in first) return first.verdict;
    const implementer = first?.run.result.summary;
    const progress = work(context, {
      ...side,
      writes: "lessons",
      lessonsFolder: context.config.codebase.lessons_folder,
      brief: { new_lessons: newLessonPattern(context) },
      ...(first
        ? { variant: first.run.id, focus: "reader", handoffs: { history, implementers_account: implementer } }
        : { resumes: "implementer" }),
    });
    if ("verdict" in progress) return progress.verdict;

    const { id, changedFiles, result } = progress.run;
    const landing = untilLanded(context, progress.run, "lessons");
    if (landing) return landing;
    if (!recorded(ledger, COMMENT)) {
      const landed = entries(ledger, "landed").find(({ key }) => key === `land:${id}`);
      const lessons = landed ? context.see("commit", landed.sha).paths : [];
      const body = retroComment({ implementer, summary: result.summary, lessons });
      return doing("Posting the retro.", [{ kind: "comment", key: COMMENT, thread: "issue", body }]);
    }
    return pass(changedFiles > 0 ? `Recorded ${count(changedFiles, "lesson")}.` : "Found nothing worth keeping.");
  },
});

/** A `command` agent keeps no session, so it would know no more than the reader does. */
function resumableImplementer({ runs }: StepContext): string | undefined {
  const run = runs.findLast(({ request, status }) => request.role === "implementer" && status === "succeeded");
  const agent = run?.takenOverBy ?? run?.agent;
  return agent?.cli === "command" ? undefined : agent?.name;
}

/** With the issue's key in its name, a new lesson is never the file that another task is adding. */
function newLessonPattern({ config, issue }: StepContext): string {
  const key = issue.key.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return `${config.codebase.lessons_folder}/${["<subject>", ...key].join("-")}.md`;
}

const ACCOUNT_CHARACTERS = 4000;
const MOST_LISTED = 20;

/** What follows the steps in a plan's comment. */
export function planContext({ impact, lessons = [], lessons_given = [] }: Plan): string {
  const findings = impact?.findings.map(({ title }) => inertLine(title)) ?? [];
  const named = [...new Set([...lessons, ...lessons_given])];
  return paragraphs(
    findings.length > 0 && paragraphs("**Impact beyond these files**", bullets(findings)),
    named.length > 0 && paragraphs("**Lessons that bear on it**", bullets(named.map(code))),
  );
}

export function retroComment(retro: { implementer?: string; summary: string; lessons: string[] }): string {
  const { implementer, summary, lessons } = retro;
  const told = (text: string) => inertBlock(clip(text, ACCOUNT_CHARACTERS));
  return paragraphs(
    "### Retro",
    implementer && paragraphs("**The implementer**", told(implementer), "**A fresh reader**"),
    told(summary),
    lessons.length > 0
      ? paragraphs("**Lessons**", bullets(lessons.slice(0, MOST_LISTED).map(code)))
      : "No lesson was worth keeping.",
  );
}
