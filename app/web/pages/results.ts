import { MINUTE } from "../../clock.ts";
import { PERSON } from "../../store/outcomes.ts";
import { PHASES, type Phase } from "../../store/tasks.ts";
import { clip } from "../../text/shorten.ts";
import { count } from "../../text/words.ts";
import type { Results } from "../data/results.ts";
import { type Content, type Html, html } from "../html.ts";
import { type Frame, figures, layout, periodChooser, repoChooser, section } from "./layout.ts";
import { where } from "./lists.ts";
import { duration, facts, money, type Tone } from "./words.ts";

export const RESULT_PERIODS = [7, 30, 90, 365];

const PHASE_WORDS: Record<Phase, { name: string; tone: Tone; what: string }> = {
  agents: { name: "Agents", tone: "busy", what: "a worker was starting or at work" },
  ci: { name: "CI", tone: "good", what: "the pull request's checks were running" },
  queue: { name: "Queue", tone: "idle", what: "for a free worker, its turn or train, or another issue" },
  people: { name: "Waiting for people", tone: "warn", what: "for an approval, an answer, a repair or a resume" },
};

/** Rounding never makes none of a few, nor all of most. */
export function share(part: number, whole: number): string {
  if (whole === 0) return "–";
  const percent = Math.round((100 * part) / whole);
  if (percent === 0 && part > 0) return "<1%";
  return percent === 100 && part < whole ? ">99%" : `${percent}%`;
}

export function resultsPage(frame: Frame, { days, results }: { days: number; results: Results }): Html {
  const { merged, stopped, unknown } = results;
  const heading = html`<div class="heading"><div><h1>Results</h1><p class="muted">What came of the tasks that ended in the last ${days} days.</p></div>${repoChooser(frame)}</div>`;
  const periods = periodChooser(frame, { path: "/results", periods: RESULT_PERIODS, days });
  const expired =
    unknown > 0 &&
    html`<p class="notice idle">The history of ${count(unknown, "task")} had expired before Legion kept these figures. Corrections, cost and catches leave ${unknown === 1 ? "it" : "them"} out.</p>`;
  const parts =
    merged + stopped === 0
      ? [html`<p class="card empty">No task was merged or stopped in that time.</p>`]
      : [
          html`<div id="summary" class="stack">${summary(results)}${expired}</div>`,
          merged > 0 && section("time", { title: "Where the time to merge goes" }, timeSplit(results)),
          results.gates.length > 0 && section("caught", { title: "What each gate caught" }, gateList(frame, results)),
          section("method", { title: "How it is counted" }, METHOD),
        ];
  return layout(frame, { title: "Results", tab: "Results", parts: [heading, periods, ...parts] });
}

function summary({ merged, stopped, known, corrected, reverted, medianMs, usd, runnerMinutes }: Results): Html {
  const each =
    known > 0 &&
    `and ${duration((runnerMinutes / known) * MINUTE)} of runners. ${money(usd.all)} in all, ${money(usd.stopped)} of it on stopped tasks`;
  return figures([
    ["Merged", share(merged, merged + stopped), `${merged} of ${count(merged + stopped, "task")}; ${stopped} stopped`],
    [
      "Merged without a correction",
      share(known - corrected, known),
      `${known - corrected} of ${count(known, "merge")}`,
    ],
    ["Reverted", share(reverted, merged), `${reverted} of ${count(merged, "merge")}, by Legion's own reverts`],
    ["Time to merge", medianMs === undefined ? "–" : duration(Number(medianMs)), "The median, from the start"],
    ["Cost for each merge", known > 0 ? money(usd.all / known) : "–", each && `On models, ${each}`],
  ]);
}

function timeSplit({ merged, timed, spentMs }: Results): Html {
  const untimed = `${merged - timed} of ${count(merged, "merge")} began before Legion recorded this`;
  if (timed === 0) return html`<p class="card empty">Not known yet: ${untimed}.</p>`;
  const all = PHASES.reduce((sum, phase) => sum + spentMs[phase], 0);
  const percent = (ms: number) => `${((100 * ms) / Math.max(1, all)).toFixed(2)}%`;
  const bar = PHASES.map((phase, at) => {
    const before = PHASES.slice(0, at).reduce((sum, earlier) => sum + spentMs[earlier], 0);
    return html`<rect class="${PHASE_WORDS[phase].tone}" x="${percent(before)}" width="${percent(spentMs[phase])}" height="14"/>`;
  });
  const rows = PHASES.map((phase) => {
    const { name, tone, what } = PHASE_WORDS[phase];
    return html`<tr><th scope="row" class="legend"><span class="${tone}"><b>${name}</b>: ${what}</span></th>
      <td>${duration(spentMs[phase] / timed)}</td><td>${share(spentMs[phase], all)}</td></tr>`;
  });
  return html`<div class="card split"><svg width="100%" height="14" aria-hidden="true">${bar}</svg><table>
    <caption>The mean of ${count(timed, "merge")} is ${duration(all / timed)}.${timed < merged && ` Left out: ${untimed}.`}</caption>
    <tr><th scope="col">Spent on</th><th scope="col">Mean</th><th scope="col">Share</th></tr>${rows}</table></div>`;
}

function gateList(frame: Frame, { gates, merged: allMerged, stopped }: Results): Html {
  const rows = gates.map(({ name, caught, times, merged, task, found, ...gate }): Content => {
    // People can send any task back, and leave no mark on those that they do not.
    const judged = name === PERSON ? allMerged + stopped : gate.judged;
    const numbers =
      caught > 0 ? facts(`${count(times, "time")} in all`, `${merged} of them went on to merge`) : undefined;
    const latest =
      task &&
      html`<p class="reason brief">The latest: <a href="/tasks/${task.id}#rounds">${where(frame, task)} ${task.title}</a>${found && `. ${clip(found.split("\n")[0] ?? "", 200)}`}</p>`;
    return html`<li><div><h3>${name === PERSON ? "People" : name}</h3>${latest}${numbers}</div>
      <p class="tally"><b>${caught} of ${judged}</b> sent back</p></li>`;
  });
  return html`<ul class="card rows">${rows}</ul>`;
}

const METHOD = html`<ul class="card method">
  <li>A goal counts as the tasks that it was split into. Reviews of other people's pull requests, answers, and pipelines that end without a merge are left out.</li>
  <li>A correction is a person's sending the work back, steering it or answering an escalation in words, or anyone else's push that alters the change. An approval or a plain retry is none.</li>
  <li>Only reverts that Legion made are known to it. One that was made by hand is not counted.</li>
  <li>The cost of stopped tasks, of planning goals and of reverts is spread over the merges.</li>
  <li>While gates work side by side, the time goes to the first that is still open. With <code>stop_at_ready</code>, the wait for someone else's merge counts as queue.</li></ul>`;
