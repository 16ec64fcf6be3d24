import type { Day } from "../data/days.ts";
import type { ShownTask } from "../data/tasks.ts";
import { type Content, type Html, html, link } from "../html.ts";
import { firstLine } from "../markdown.ts";
import { charts } from "./charts.ts";
import { type Frame, layout, repoChooser, section } from "./layout.ts";
import { ago, badge, duration, facts, money, statusOf, stepsOf } from "./words.ts";

const MOST_IN_A_LIST = 20;

export function homePage(frame: Frame, { open, ended, days }: { open: ShownTask[]; ended: ShownTask[]; days: Day[] }) {
  const waiting = open.filter((task) => task.view.standing?.needs && !task.held);
  const longestFirst = waiting.toSorted((one, other) => one.changedAt - other.changedAt);
  const mine = longestFirst.filter((task) => task.repo.canWrite);
  const others = longestFirst.filter((task) => !task.repo.canWrite);
  const heading = html`<div class="heading"><h1>Tasks</h1>${repoChooser(frame)}</div>`;
  const title = mine.length > 0 ? `(${mine.length}) Tasks` : "Tasks";
  if (open.length + ended.length === 0) return layout(frame, { title, tab: "Tasks", parts: [heading, welcome(frame)] });

  const parts = [
    heading,
    section(
      "needs",
      { title: counted("Needs you", mine) },
      mine.length > 0 ? list(frame, mine, request) : html`<p class="card empty">Nothing is waiting for you.</p>`,
    ),
    others.length > 0 &&
      section("others", { title: counted("Needs someone with write access", others) }, list(frame, others, request)),
    section("flight", { title: counted("In flight", open) }, board(frame, open)),
    section(
      "trend",
      { title: `The last ${days.length} days`, aside: html`<a href="/spend">Where it went</a>` },
      charts(days),
    ),
    ended.length > 0 && section("ended", { title: "Recently ended" }, list(frame, ended, result)),
  ];
  return layout(frame, { title, tab: "Tasks", parts });
}

const counted = (title: string, tasks: ShownTask[]) => html`${title} <span class="count">${tasks.length}</span>`;

function welcome({ viewer }: Frame): Html {
  if (viewer.repos.size > 0)
    return html`<p class="card empty">No tasks yet. Put the label <code>legion</code> on an issue, or say <code>/legion start</code> there.</p>`;
  return html`<p class="card empty">Legion works in no repository that ${viewer.login} can read.
    If it was installed just now, or your access is new, <a href="/auth/sign-in">sign in again</a>.</p>`;
}

function list(frame: Frame, tasks: ShownTask[], item: (frame: Frame, task: ShownTask) => Html, style = "card rows") {
  const shown = frame.query.has("all") ? tasks : tasks.slice(0, MOST_IN_A_LIST);
  const all = new URLSearchParams([...frame.query, ["all", "1"]]).toString();
  const more = shown.length < tasks.length && html`<li><a href="/?${all}">Show all ${tasks.length}</a></li>`;
  return html`<ul class="${style}">${shown.map((task) => item(frame, task))}${more}</ul>`;
}

const named = (task: ShownTask) => html`<a class="title" href="/tasks/${task.id}">${task.title}</a>`;
const where = ({ repos }: Frame, { repo, key }: ShownTask) => (repos.size > 1 ? `${repo.fullName} ${key}` : key);

/** Approvals are given where Legion asked for them, so that they are bound to what the person saw. */
export function answerLink({ view: { standing, pull, issue } }: ShownTask): Content {
  if (!standing?.needs) return undefined;
  if (standing.needs === "pull-approval" && pull) return link(pull.url, `Review #${pull.number}`, "button primary");
  const verb = standing.needs === "person" ? "Answer on" : "Review";
  return issue && link(issue.url, `${verb} ${issue.key}`, "button primary");
}

function request(frame: Frame, task: ShownTask): Html {
  const { now } = frame;
  const status = statusOf(task);
  return html`<li class="${status.tone} flagged"><div><p class="row">${named(task)}${badge(status)}</p>
    <p class="reason">${firstLine(task.view.standing?.reason ?? "")}</p>
    ${facts(where(frame, task), html`asked ${ago(task.changedAt, now)}`)}</div>${task.repo.canWrite && answerLink(task)}</li>`;
}

function result(frame: Frame, task: ShownTask): Html {
  const { now } = frame;
  const { pull } = task.view;
  const endedAt = task.ended_at ?? now;
  const details = facts(
    where(frame, task),
    pull && link(pull.url, `Pull request #${pull.number}`),
    `took ${duration(endedAt - task.created_at)}`,
    task.costUsd > 0 && money(task.costUsd),
    ago(endedAt, now),
  );
  return html`<li><div>${named(task)}${details}</div>${badge(statusOf(task))}</li>`;
}

function card(frame: Frame, task: ShownTask): Html {
  const { now } = frame;
  const steps = stepsOf(task);
  const done = steps.filter(({ kind }) => kind === "pass" || kind === "skip").length;
  const segments = steps.map(
    ({ kind, current, status }) => html`<i class="${kind || current ? status.tone : ""}"></i>`,
  );
  return html`<li class="card">${named(task)}
    <p class="reason">${firstLine(task.view.standing?.reason ?? "Starting.")}</p>
    ${!task.held && html`<div class="progress" role="img" aria-label="${done} of ${steps.length} steps done">${segments}</div>`}
    ${facts(where(frame, task), task.costUsd > 0 && money(task.costUsd), ago(task.changedAt, now))}</li>`;
}

/** Pipelines differ between tasks. A step that is new to the list goes after the one that it follows in its own. */
export function stepOrder(pipelines: string[][]): string[] {
  const order: string[] = [];
  for (const pipeline of pipelines.toSorted((one, other) => other.length - one.length)) {
    for (const [index, name] of pipeline.entries()) {
      if (!order.includes(name)) order.splice(order.indexOf(pipeline[index - 1] ?? "") + 1, 0, name);
    }
  }
  return order;
}

function board(frame: Frame, open: ShownTask[]): Html {
  if (open.length === 0) return html`<p class="card empty">Nothing is in flight.</p>`;
  const placeOf = (task: ShownTask) => (task.held ? "Paused or killed" : task.view.standing?.step || "At no step");
  const steps = stepOrder(open.map((task) => task.view.steps?.map(({ name }) => name) ?? []));
  const columns = [...new Set([...steps, ...open.map(placeOf)])].map((name) => ({
    name,
    tasks: open.filter((task) => placeOf(task) === name),
  }));
  const busy = columns.filter(({ tasks }) => tasks.length > 0);
  return html`<div class="board">${busy.map(
    ({ name, tasks }) => html`<div><h3>${counted(name, tasks)}</h3>${list(frame, tasks, card, "cards")}</div>`,
  )}</div>`;
}
