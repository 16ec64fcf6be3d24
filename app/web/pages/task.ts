import { z } from "zod";
import { entries } from "../../engine/ledger.ts";
import type { Standing } from "../../store/tasks.ts";
import { count, estimatedIn, estimateNote, listed } from "../../text/words.ts";
import type { Detail } from "../data/detail.ts";
import { type Content, type Html, html, link } from "../html.ts";
import { gist, markdown } from "../markdown.ts";
import { switchButtons } from "./controls.ts";
import { taskGraph } from "./graphs.ts";
import { rounds, timeline } from "./history.ts";
import { type Frame, layout, scroller, section } from "./layout.ts";
import { mergeQueue } from "./lists.ts";
import { pipelinePicture } from "./pipeline.ts";
import { answerLink, placeToAct } from "./requests.ts";
import { evidenceList, runList } from "./runs.ts";
import { type ShownStep, stepsInDetail } from "./steps.ts";
import { ago, badge, duration, facts, mark, money, statusOf, workStatus } from "./words.ts";

export function taskPage(frame: Frame, detail: Detail): Html {
  const { task, graph, runs, queue, expired } = detail;
  const steps = stepsInDetail(detail);
  const evidence = evidenceList(runs);
  const returns = rounds(detail);
  const left = [
    receipt(detail),
    steps.length > 0 && section("gates", { title: "Gates" }, gates(steps)),
    returns && section("rounds", { title: "What was found in earlier rounds" }, returns),
    runs.length > 0 && section("runs", { title: "Runs" }, runList(runs, frame.now)),
  ];
  const right = [
    evidence && section("evidence", { title: "Evidence" }, evidence),
    section("timeline", { title: "Timeline" }, timeline(detail)),
  ];
  const parts = [
    heading(frame, detail),
    standing(detail),
    expired &&
      html`<p class="notice idle">This task ended long ago. Its runs, evidence and history have been deleted.</p>`,
    steps.length > 0 && section("pipeline", { title: "Pipeline" }, pipelinePicture(detail, steps)),
    queue && section("queue", { title: "Merge queue" }, mergeQueue(queue, task)),
    graph.length > 0 && section("graph", { title: "Task graph" }, scroller("What waits for what", taskGraph(detail))),
    html`<div class="columns"><div>${left}</div><div>${right}</div></div>`,
  ];
  return layout(frame, { title: `${task.key} ${task.title}`, tab: "Tasks", parts });
}

function heading(frame: Frame, detail: Detail): Html {
  const { task, parent, ownSwitch, costs, expired } = detail;
  const { issue, pull } = task.view;
  const usd = costs.get(task.id) ?? 0;
  // A switch over the repository or the parent is not this page's to lift, but a pause can always be tightened.
  const mayControl = task.state === "open" && task.repo.canWrite && (ownSwitch || task.held?.state !== "killed");
  const control = { scope: `task:${task.id}`, name: "this task", current: ownSwitch, heldAbove: Boolean(task.held) };
  const details = facts(
    link(issue?.url, `${task.repo.fullName} ${task.key}`),
    pull && link(pull.url, `Pull request #${pull.number}`),
    parent && html`<a href="/tasks/${parent.id}">Part of ${parent.key}</a>`,
    html`started ${ago(task.created_at, frame.now)}`,
    task.ended_at && `took ${duration(task.ended_at - task.created_at)}`,
    (usd > 0 || !expired) && `${money(usd)} spent${detail.isGoal ? ", with its tasks" : ""}`,
  );
  return html`<div class="heading"><div><div class="row"><h1>${task.title}</h1>${badge(statusOf(task))}</div>${details}</div>
    ${mayControl && switchButtons(frame, control)}</div>`;
}

/** What the issue says. Under a pause, a request that was open is shown too. */
function standing({ task, ledger }: Detail): Content {
  const { standing, work } = task;
  const card = (tone: string, text: Content, button?: Content) =>
    html`<div class="card standing flagged ${tone}"><div>${text}</div>${button}</div>`;
  const reverted = Reverted.safeParse(ledger.find(({ key }) => key === "reverted")).data;
  if (reverted) return card("bad", html`<p>This merge was reverted by ${link(reverted.url, `#${reverted.pull}`)}.</p>`);
  if (!standing || task.state === "merged") return undefined;
  const place = placeToAct(task);
  // A remedy is written for a comment, where "here" is the issue or the pull request.
  const explained = (
    { reason, remedy, elsewhere }: Standing,
    { url, name } = { url: task.view.issue?.url, name: task.key },
  ) =>
    html`${markdown(reason)}${remedy && html`<h2>What you can do${!elsewhere && html` on ${link(url, name)}`}</h2>${markdown(remedy)}`}`;
  const own =
    work &&
    card(task.state === "open" ? workStatus(work).tone : statusOf(task).tone, explained(work, place), answerLink(task));
  return standing === work
    ? own
    : html`<div class="stack">${card("idle", explained(standing))}${work?.needs && own}</div>`;
}

/** The feature that records it can be left out, so its type is not imported. */
const Reverted = z.object({ pull: z.number(), url: z.string() });

function gates(steps: ShownStep[]): Html {
  const rows = steps.map(({ name, reached, required, reason, record, status, current }) => {
    const evidence = record?.evidence?.map(({ label, url }) => link(url, label)) ?? [];
    const details = facts(
      status.tone !== "good" && status.label,
      required && "required",
      record?.sha && html`<code>${record.sha.slice(0, 7)}</code>`,
    );
    return html`<li>${reached ? mark(status) : html`<span class="mark ahead"></span>`}<div>
      <div class="heading"><h3>${name}</h3>${details}</div>
      ${reason && (current ? html`<p>${gist(reason)}</p>` : markdown(reason))}${evidence.length > 0 && facts(...evidence)}</div></li>`;
  });
  return html`<ol class="card rows marked">${rows}</ol>`;
}

function receipt({ task, ledger, runs, costs, expired }: Detail): Content {
  if (task.state !== "merged" || !task.view.pull) return undefined;
  const steps = task.view.steps ?? [];
  const names = (items: string[]) => listed(new Set(items));
  const overrules = steps.flatMap(({ name, record }) =>
    (record?.overrules ?? []).map(({ what, by, why }) => html`<p>${name}, by ${by}: ${what} (${why})</p>`),
  );
  const unpassed = steps.filter(({ kind }) => kind !== "pass" && kind !== "skip").map(({ name }) => name);
  const agents = [...new Map(runs.flatMap(({ agent }) => (agent ? [[agent.name, agent]] : []))).values()].map(
    ({ name, model, family }) => {
      const roles = runs.filter(({ agent }) => agent?.name === name).map(({ request }) => request.role);
      return html`<p>${name} (${model ?? family}): ${names(roles)}</p>`;
    },
  );
  const train = entries(ledger, "cleared").findLast(({ head }) => head === task.head_sha)?.train;
  const lines: [string, Content][] = [
    ["Merged", link(task.view.pull.url, `Pull request #${task.view.pull.number}`)],
    [
      "Train",
      train &&
        html`${link(train.url, `#${train.number}`)}, which tested ${listed(train.pulls.map((pull) => `#${pull}`))} together`,
    ],
    ["Not passed", names(unpassed)],
    ["Approved by", names(steps.flatMap(({ record }) => record?.approvedBy ?? [])) || "No approval is on record"],
    ["Overruled", overrules.length > 0 ? overrules : "Nothing"],
    ["Flaky checks", names(entries(ledger, "flaky").flatMap(({ checks }) => checks))],
    ["Agents", agents.length > 0 && agents],
    ["Cost", !expired && `${money(costs.get(task.id) ?? 0)} in ${count(runs.length, "run")}`],
    ["Prices", estimateNote(estimatedIn(runs), String)],
  ];
  const posted = entries(ledger, "posted").find(({ key }) => key === "receipt");
  return section(
    "receipt",
    { title: "Receipt", aside: posted && link(posted.url, "The full receipt") },
    html`<dl class="card">${lines.map(([term, value]) => value && html`<dt>${term}</dt><dd>${value}</dd>`)}</dl>`,
  );
}
