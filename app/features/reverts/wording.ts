import type { Task } from "../../store/tasks.ts";
import { code, fenced, inertLine, inertPlain } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { folded, paragraphs, shortSha } from "../../text/words.ts";
import { named } from "../checks/required.ts";
import { prefixOf } from "../implement/pull-title.ts";
import type { Grounds, Reverted } from "./types.ts";

interface Linked {
  number: number;
  url: string;
}

export const link = ({ number, url }: Linked) => `[#${number}](${url})`;

export function revertTitle(title: string): string {
  const short = inertPlain(clip(title, 200));
  return prefixOf(title) ? `revert: ${short}` : `Revert "${short}"`;
}

export const revertLine = (commit: string) => `This reverts commit ${commit}.`;

function grounds({ by, why, checks }: Grounds): string {
  if (by) return `${code(by)} asked for the revert${why ? `: ${inertLine(clip(why, 1000))}` : "."}`;
  return `${named(checks.map((name) => ({ name })))} passed before that merge, failed on it, and failed in a second run.`;
}

const logOf = ({ log }: Pick<Grounds, "log">) => log && folded("The log", fenced(log));

/** Whoever approved the change, or else started it. Another tracker's names are no GitHub handles. */
export function whomToTell({ service, view }: Task, starter: string): string {
  const approvers = view.steps?.findLast(({ record }) => record?.approvedBy)?.record?.approvedBy ?? [starter];
  const handles = service === "github" ? approvers.filter((name) => /^[\w-]+$/.test(name)) : [];
  return handles.length > 0 ? `${handles.map((name) => `@${name}`).join(" ")}: ` : "";
}

export function revertBody(given: Grounds & { pull: Linked; commit: string; holds: boolean }): string {
  return paragraphs(
    `This undoes ${link(given.pull)}, which was merged as ${shortSha(given.commit)}. ${grounds(given)}`,
    "It merges only once a person approves it. Legion then reopens the issue and does the work again.",
    `To keep the change, close this pull request.${given.holds ? " Until then, or until the base passes again, Legion merges nothing else into it." : ""}`,
  );
}

export function openedComment(given: Grounds & { pull: Linked; revert: Linked; base: string; whom: string }): string {
  const { pull, revert, base, whom } = given;
  if (given.by) return `${link(revert)} reverts ${link(pull)}, and will ask for approval once its checks pass.`;
  return paragraphs(
    `### Legion: ${link(pull)} broke ${code(base)}`,
    `${whom}${grounds(given)} Legion holds the merge queue, and has opened a revert: ${link(revert)}.`,
    "**What you can do:** Approve the revert, or close it to keep the change and let the queue go on.",
    logOf(given),
  );
}

export function notOpenedComment(given: Grounds & { pull: Linked; problem: string; whom: string }): string {
  return paragraphs(
    `### Legion: no revert of ${link(given.pull)} was opened`,
    `${given.by ? "" : given.whom}${grounds(given)}`,
    given.problem,
    logOf(given),
  );
}

export function unsureComment(
  given: Pick<Grounds, "checks" | "why" | "log"> & { commit: string; base: string; whom: string },
): string {
  const { checks, why, commit, base, whom } = given;
  return paragraphs(
    `### Legion: ${code(base)} is failing`,
    `${whom}${named(checks.map((name) => ({ name })))} failed on this task's merge, ${shortSha(commit)}. Legion cannot tell whether the merge is the cause. ${why}`,
    "**What you can do:** Read the log. If it is, say `/legion revert`.",
    logOf(given),
  );
}

export function reopenedComment(reverted: Reverted, { isOpen }: { isOpen: boolean }): string {
  return paragraphs(
    "### Legion: the change was reverted",
    `${link({ number: reverted.pull, url: reverted.url })} undid ${shortSha(reverted.commit)}. ${grounds(reverted)}`,
    isOpen
      ? "The work begins again, and the agents are told what went wrong. `/legion cancel` stops it."
      : "Legion could not reopen this. Reopen it and say `/legion start` to have the work done again.",
    logOf(reverted),
  );
}
