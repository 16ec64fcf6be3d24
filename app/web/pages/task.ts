import { entries } from "../../engine/ledger.ts";
import { count, estimatedIn, estimateNote, listed } from "../../text/words.ts";
import type { Detail } from "../data/detail.ts";
import { type Content, type Html, html, link } from "../html.ts";
import { firstLine, markdown } from "../markdown.ts";
import { switchButtons } from "./controls.ts";
import { taskGraph } from "./graphs.ts";
import { answerLink } from "./home.ts";
import { type Frame, layout, scroller, section } from "./layout.ts";
import { pipelinePicture } from "./pipeline.ts";
import { evidenceList, runList } from "./runs.ts";
import { ago, badge, duration, facts, mark, money, statusOf, stepsOf, verdictOf } from "./words.ts";

const LATEST_LINES = 20;

export function taskPage(frame: Frame, detail: Detail): Html {
  const { task, graph, runs } = detail;
  // No gate is judged while a switch holds the task, and they would all read as not reached.
  const hasSteps = Boolean(task.view.steps?.length) && !task.held;
  const evidence = evidenceList(runs);
  const left = [
    receipt(detail),
    hasSteps && section("gates", { title: "Gates" }, gates(detail)),
    runs.length > 0 && section("runs", { title: "Runs" }, runList(runs, frame.now)),
  ];
  const right = [
    evidence && section("evidence", { title: "Evidence" }, evidence),
    section("timeline", { title: "Timeline" }, timeline(detail)),
  ];
  const parts = [
    heading(frame, detail),
    standing(detail),
    hasSteps && section("pipeline", { title: "Pipeline" }, pipelinePicture(detail)),
    graph.length > 0 && section("graph", { title: "Task graph" }, scroller("What waits for what", taskGraph(detail))),
    html`<div class="columns"><div>${left}</div><div>${right}</div></div>`,
  ];
  return layout(frame, { title: `${task.key} ${task.title}`, tab: "Tasks", parts });
}

function heading(frame: Frame, { task, parent }: Detail): Html {
  const { issue, pull } = task.view;
  const scope = `task:${task.id}`;
  // A switch over the repository or the parent is not this page's to lift.
  const mayControl = task.state === "open" && task.repo.canWrite && (!task.held || task.held.scope === scope);
  const details = facts(
    link(issue?.url, `${task.repo.fullName} ${task.key}`),
    pull && link(pull.url, `Pull request #${pull.number}`),
    parent && html`<a href="/tasks/${parent.id}">Part of ${parent.key}</a>`,
    html`started ${ago(task.created_at, frame.now)}`,
    task.ended_at && `took ${duration(task.ended_at - task.created_at)}`,
    `${money(task.costUsd)} spent`,
  );
  return html`<div class="heading"><div><div class="row"><h1>${task.title}</h1>${badge(statusOf(task))}</div>${details}</div>
    ${mayControl && switchButtons(frame, { scope, name: "this task", current: task.held })}</div>`;
}

function standing({ task }: Detail): Content {
  const { standing, issue, pull } = task.view;
  if (!standing || task.state === "merged") return undefined;
  // A remedy is written for a comment, where "here" is the issue or the pull request.
  const onPull = standing.needs === "pull-approval" && pull;
  const thread = onPull ? { url: pull.url, name: `#${pull.number}` } : { url: issue?.url, name: task.key };
  return html`<div class="card standing flagged ${statusOf(task).tone}"><div>${markdown(standing.reason)}
    ${standing.remedy && html`<h2>What you can do on ${link(thread.url, thread.name)}</h2>${markdown(standing.remedy)}`}</div>
    ${task.repo.canWrite && !task.held && answerLink(task)}</div>`;
}

function gates({ task }: Detail): Html {
  const rows = stepsOf(task).map(({ name, kind, required, reason, record, status, current }) => {
    const evidence = record?.evidence?.map(({ label, url }) => link(url, label)) ?? [];
    const details = facts(
      status.tone !== "good" && status.label,
      required && "required",
      record?.sha && html`<code>${record.sha.slice(0, 7)}</code>`,
    );
    return html`<li>${kind || current ? mark(status) : html`<span class="mark ahead"></span>`}<div>
      <div class="heading"><h3>${name}</h3>${details}</div>
      ${reason && (current ? html`<p>${firstLine(reason)}</p>` : markdown(reason))}${evidence.length > 0 && facts(...evidence)}</div></li>`;
  });
  return html`<ol class="card rows marked">${rows}</ol>`;
}

function receipt({ task, ledger, runs }: Detail): Content {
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
  const lines: [string, Content][] = [
    ["Merged", link(task.view.pull.url, `Pull request #${task.view.pull.number}`)],
    ["Not passed", names(unpassed)],
    ["Approved by", names(steps.flatMap(({ record }) => record?.approvedBy ?? [])) || "No approval is on record"],
    ["Overruled", overrules.length > 0 ? overrules : "Nothing"],
    ["Flaky checks", names(entries(ledger, "flaky").flatMap(({ checks }) => checks))],
    ["Agents", agents.length > 0 && agents],
    ["Cost", `${money(task.costUsd)} in ${count(runs.length, "run")}`],
    ["Prices", estimateNote(estimatedIn(runs), String)],
  ];
  const posted = entries(ledger, "posted").find(({ key }) => key === "receipt");
  return section(
    "receipt",
    { title: "Receipt", aside: posted && link(posted.url, "The full receipt") },
    html`<dl class="card">${lines.map(([term, value]) => value && html`<dt>${term}</dt><dd>${value}</dd>`)}</dl>`,
  );
}

function timeline({ task, journal, ledger }: Detail): Html {
  const line = (given: { tone: string; step: string; at: number; text: Content }) => {
    const iso = new Date(given.at).toISOString();
    return html`<li class="${given.tone}"><div class="heading"><h3>${given.step}</h3>
      <time datetime="${iso}" title="${iso}">+${duration(given.at - task.created_at)}</time></div>${given.text}</li>`;
  };
  const by = entries(ledger, "start")[0]?.by;
  const lines = [
    line({ tone: "idle", step: "Started", at: task.created_at, text: by && html`<p>By ${by}.</p>` }),
    ...journal.map(({ step, kind, reason, at }) =>
      line({ tone: verdictOf(kind).tone, step: step || "Legion", at, text: markdown(reason) }),
    ),
  ].toReversed();
  const earlier = lines.splice(LATEST_LINES);
  return html`<div class="card"><ol class="timeline" reversed>${lines}</ol>${
    earlier.length > 0 &&
    html`<details id="earlier"><summary>${earlier.length} earlier</summary><ol class="timeline" reversed>${earlier}</ol></details>`
  }</div>`;
}
