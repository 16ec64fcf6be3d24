import { z } from "zod";
import { Requirements } from "../../../action/protocol/results.ts";
import { untilLanded } from "../../engine/commits.ts";
import { entries } from "../../engine/ledger.ts";
import type { Run } from "../../engine/run.ts";
import { defineStep, type StepContext, stepOptions } from "../../engine/step.ts";
import { MAX_DETAILS } from "../../engine/telling.ts";
import { pass } from "../../engine/verdict.ts";
import { type Wanted, work } from "../../engine/work.ts";
import type { Feature } from "../../runtime/feature.ts";
import { loadTask } from "../../store/tasks.ts";
import { code, inertBlock } from "../../text/inert.ts";
import { clip, shorten } from "../../text/shorten.ts";
import { bullets, count, paragraphs } from "../../text/words.ts";
import { countLessons, helpedIn } from "./uses.ts";

const retro = defineStep({
  name: "retro",
  reads: ["setbacks"],
  options: stepOptions({ short: z.boolean().default(false) }),
  needs: ["change"],
  consults: ["requirements", "plan", "review"],
  early: true,
  // A lesson then shares the change's first run of CI. A small fix seldom teaches one, and is not held up for it.
  beforePull: (context) => !isSmall(context),
  seats: () => [{ role: "retro" }],

  decide(context) {
    const { ledger, options } = context;
    const history = entries(ledger, "return").map(({ from, feedback }) => ({
      returned_by: from,
      feedback: feedback.map((text) => clip(text, 2000)),
    }));
    const side: Wanted<"retro"> = { role: "retro", handoffs: { history } };

    // The implementer only speaks, and the reader writes for both: so there is one commit, and no lesson twice.
    const hasTwoSides = history.length > 0 || context.runs.some(isImplementersSide);
    const agent = options.short || !hasTwoSides ? undefined : resumableImplementer(context);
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

    const landing = untilLanded(context, progress.run, "lessons");
    if (landing) return landing;
    // What an earlier retro wrote lands too.
    const commits = entries(ledger, "commit").filter(({ made }) => made === "lessons");
    const lessons = [...new Set(commits.flatMap(({ sha }) => context.see("commit", sha).paths))];
    if (lessons.length === 0) return pass("Found nothing worth keeping.");
    const { changedFiles, result, url } = progress.run;
    const accounts = changedFiles > 0 ? { implementer, summary: result.summary } : {};
    const text = shorten(retroText({ ...accounts, lessons }), MAX_DETAILS, url);
    return pass(`Recorded ${count(lessons.length, "lesson")}.`, undefined, {
      details: { title: "What this taught", text },
    });
  },
});

const SMALL_FILES = 3;

function isSmall({ requirements }: StepContext): boolean {
  const expected = Requirements.safeParse(requirements?.value).data?.files?.length ?? 0;
  return expected > 0 && expected <= SMALL_FILES;
}

/** A retro that was begun from two sides, as every one once was, ends that way. */
function isImplementersSide({ request }: Run): boolean {
  return request.role === "retro" && request.focus === "implementer";
}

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

const ACCOUNT_CHARACTERS = 2000;
const MOST_LISTED = 20;

function retroText(retro: { implementer?: string; summary?: string; lessons: string[] }): string {
  const { implementer, summary, lessons } = retro;
  const told = (text: string) => inertBlock(clip(text, ACCOUNT_CHARACTERS));
  return paragraphs(
    implementer && paragraphs("**The implementer**", told(implementer), "**A fresh reader**"),
    summary && told(summary),
    paragraphs("**Lessons**", bullets(lessons.slice(0, MOST_LISTED).map(code))),
  );
}

export const lessons: Feature = {
  name: "lessons",
  steps: [retro],
  async onAssign({ db, clock }, { codebase }, run) {
    if (codebase?.lessons) codebase.helped = await helpedIn(db, (await loadTask(db, run.taskId)).repo_id, clock.now());
  },
  onResult: countLessons,
};
