import type { Escalation } from "../../../action/protocol/results.ts";
import type { Run } from "../../engine/run.ts";
import type { StepSummary, Verdict } from "../../engine/verdict.ts";
import type { Standing, TaskState } from "../../store/tasks.ts";
import { code, inertLine } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { bullets, dollars, estimatedIn, estimateNote, folded, listed, paragraphs, roleName } from "../../text/words.ts";

export const STATUS_KEY = "status";

const MARKS = { pass: "✅", skip: "⏭️", wait: "⏳", run: "⏳", redo: "↩️", escalate: "🛑" } as const;

const ENDED = { merged: "merged", finished: "finished", cancelled: "stopped" } as const;

const MAY_LAG = "This can lag while all goes well; `/legion why` is current.";

/** Where the task is, why, and what a person can do next. */
export function statusComment(given: {
  state: TaskState;
  standing: Standing;
  steps: StepSummary[];
  runs: Run[];
  /** What the tasks that it was split into have spent. */
  partsUsd?: number;
  /** Its page on the dashboard. */
  page?: string;
}): string {
  const { state, standing, steps, runs, partsUsd = 0, page } = given;
  const costUsd = runs.reduce((sum, run) => sum + run.costUsd, partsUsd);
  const spent = `Spent so far: ${dollars(costUsd)}${partsUsd > 0 ? `, of which its tasks spent ${dollars(partsUsd)}` : ""}.`;
  const notes = runs.flatMap(({ request, notes = [] }) =>
    notes.map((note) => `The ${roleName(request.role)}: ${inertLine(clip(note, 500))}`),
  );
  const rows = steps.map(({ name, kind, reason = "" }) => {
    const firstLine = (reason.split("\n")[0] ?? "").replaceAll(/(?<!\\)\|/g, "\\|");
    return `| ${kind ? MARKS[kind] : "◻️"} | \`${name}\` | ${firstLine} |`;
  });
  const mayLag = state === "open" && !standing.needs;
  const done = steps.filter(({ kind }) => kind === "pass" || kind === "skip").length;
  return paragraphs(
    `### Legion: ${state === "open" ? headline(standing) : ENDED[state]}`,
    explanation(state, standing),
    standing.picture,
    rows.length > 0 &&
      folded(`Steps: ${done} of ${rows.length} done`, ["| | Step | Status |", "|---|---|---|", ...rows].join("\n")),
    ...steps.map(({ record }) => record?.details?.inStatus && folded(record.details.title, record.details.text)),
    notes.length > 0 && paragraphs("**Notes**", bullets([...new Set(notes)].slice(-5))),
    [costUsd > 0 && spent, page && `[Dashboard](${page}) ·`, mayLag && MAY_LAG, "`/legion help` lists the commands."]
      .filter(Boolean)
      .join(" "),
    estimateNote(estimatedIn(runs)),
  );
}

export function explanation(state: TaskState, { reason, remedy }: Standing): string {
  const nothing = state === "open" ? "Nothing for now. `/legion cancel` stops the task." : undefined;
  const next = remedy ?? nothing;
  return paragraphs(reason, next && `**What you can do:** ${next}`);
}

export function headline({ step, kind, needs }: Standing): string {
  const where = step && ` at \`${step}\``;
  if (kind === "escalate") return `needs a person${where}`;
  if (needs) return `waiting for ${needs === "person" ? "a person" : "approval"}${where}`;
  return `working${where}`;
}

export function brokenConfig(path: string, errors: { line: number; message: string }[]): Verdict {
  return {
    kind: "escalate",
    cause: path,
    elsewhere: true,
    reason: paragraphs(
      `Legion has stopped work in this repository, because ${code(path)} is not valid:`,
      bullets(errors.slice(0, 20).map(({ line, message }) => `line ${line}: ${inertLine(message)}`)),
    ),
    remedy: "Correct it on the default branch, and Legion goes on by itself. `legion config check` tests a file.",
  };
}

export function stuck(step: string, error: string): Standing {
  const reason = `Legion cannot work on this task: ${inertLine(clip(error, 500))}`;
  const remedy = "Ask Legion's operator to look at its log. It keeps trying.";
  return { step, kind: "escalate", reason, remedy, needs: "person", elsewhere: true };
}

/** One form for every escalation. Where no worker wrote a report, as when a limit is reached, the pipeline fills it in. */
export function escalationComment(given: {
  step: string;
  reason: string;
  remedy: string;
  report?: Escalation;
  steps: StepSummary[];
  branch?: string | null;
}): string {
  const { step, reason, remedy, report, steps, branch } = given;
  const names = (passed: boolean) =>
    steps.filter(({ kind }) => (kind === "pass" || kind === "skip") === passed).map(({ name }) => code(name));
  const section = (title: string, written: string | string[] | undefined, otherwise: string) => {
    const items = [written ?? []].flat().filter(Boolean).map(inertLine);
    return items.length > 1 ? paragraphs(`**${title}:**`, bullets(items)) : `**${title}:** ${items[0] ?? otherwise}`;
  };
  return paragraphs(
    "### Legion needs a person",
    `**Phase:** ${step ? code(step) : "before the first step"}`,
    section("Completed", report?.completed, listed(names(true)) || "nothing yet"),
    `**Blocker:** ${reason}`,
    section("Options considered", report?.options, "none that Legion may take by itself"),
    section("Remaining", report?.remaining, listed(names(false))),
    section("Expertise needed", report?.expertise, "a maintainer of this repository"),
    `**What you can do:** ${remedy}`,
    branch
      ? `To take the work over, run \`git fetch origin ${branch} && git switch ${branch}\`. Legion keeps whatever you push there; \`/legion cancel\` leaves the branch to you.`
      : undefined,
  );
}
