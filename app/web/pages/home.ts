import { listed } from "../../text/words.ts";
import type { Overview } from "../data/overview.ts";
import type { ShownTask } from "../data/tasks.ts";
import { type Content, type Html, html } from "../html.ts";
import { gist } from "../markdown.ts";
import { charts } from "./charts.ts";
import { type Frame, layout, repoChooser, section } from "./layout.ts";
import { costOf, counted, mergeQueue, named, taskRow, where, withQuery } from "./lists.ts";
import { requestRow, requestsAmong } from "./requests.ts";
import { searchForm } from "./search.ts";
import { stepsOf } from "./steps.ts";
import { ago, badge, facts, statusOf } from "./words.ts";

const MOST = { rows: 20, cards: 8 };

export function homePage(frame: Frame, overview: Overview) {
  const { open, ended, days, queues } = overview;
  const mine = requestsAmong(open.filter((task) => task.repo.canWrite));
  const others = requestsAmong(open.filter((task) => !task.repo.canWrite));
  const heading = html`<div class="heading"><h1>Overview</h1><div class="row">${repoChooser(frame)}${searchForm(frame)}</div></div>`;
  const title = mine.length > 0 ? `(${mine.length}) Overview` : "Overview";
  if (open.length + ended.total === 0)
    return layout(frame, { title, tab: "Overview", parts: [heading, welcome(frame)] });

  const requests = (all: ShownTask[][]) => list(frame, "rows", all, (tasks) => requestRow(frame, tasks));
  const to = (path: string, label: string, state?: string) =>
    html`<a href="${withQuery(path, frame, { state, all: undefined })}">${label}</a>`;
  const parts = [
    heading,
    section(
      "needs",
      { title: counted("Needs you", mine) },
      mine.length > 0 ? requests(mine) : html`<p class="card empty">Nothing is waiting for you.</p>`,
    ),
    others.length > 0 &&
      section("others", { title: counted("Needs someone with write access", others) }, requests(others)),
    section("flight", { title: counted("In flight", open) }, board(frame, overview)),
    queues.length > 0 &&
      section(
        "queue",
        { title: "Merge queue" },
        html`<div class="stack">${queues.map((queue) => mergeQueue(queue))}</div>`,
      ),
    section("trend", { title: `The last ${days.length} days`, aside: to("/spend", "Where it went") }, charts(days)),
    ended.total > 0 &&
      section(
        "ended",
        { title: "Recently ended", aside: to("/tasks", `All ${ended.total} that ended`, "ended") },
        html`<ul class="card rows">${ended.tasks.map((task) => taskRow(frame, task, ended.costs))}</ul>`,
      ),
  ];
  return layout(frame, { title, tab: "Overview", parts });
}

function welcome({ viewer }: Frame): Html {
  if (viewer.repos.size > 0)
    return html`<p class="card empty">No tasks yet. Put the label <code>legion</code> on an issue, or say <code>/legion start</code> there.</p>`;
  return html`<p class="card empty">Legion works in no repository that ${viewer.login} can read.
    If it was installed just now, or your access is new, <a href="/auth/sign-in">sign in again</a>.</p>`;
}

function list<Item>(frame: Frame, style: keyof typeof MOST, items: Item[], draw: (item: Item) => Content): Html {
  const shown = frame.query.has("all") ? items : items.slice(0, MOST[style]);
  const more =
    shown.length < items.length &&
    html`<li><a href="${withQuery("/", frame, { all: 1 })}">Show all ${items.length}</a></li>`;
  return html`<ul class="${style === "rows" && "card "}${style}">${shown.map(draw)}${more}</ul>`;
}

function card(frame: Frame, task: ShownTask, { costs, atWork }: Overview): Html {
  const steps = stepsOf(task, { atWork: atWork.filter(({ task_id }) => task_id === task.id).map(({ step }) => step) });
  const done = steps.filter(({ kind }) => kind === "pass" || kind === "skip").length;
  const segments = steps.map(({ reached, status }) => html`<i class="${reached && status.tone}"></i>`);
  const beside = steps.filter((step) => step.beside).map(({ name }) => name);
  const status = statusOf(task);
  return html`<li class="card">${named(task)}${status.tone !== "busy" && html`<p>${badge(status)}</p>`}
    <p class="reason brief">${gist(task.standing?.reason ?? "Starting.")}</p>
    ${beside.length > 0 && html`<p class="beside">Side by side with ${listed(beside)}</p>`}
    ${steps.length > 0 && html`<div class="progress" role="img" aria-label="${done} of ${steps.length} steps done">${segments}</div>`}
    ${facts(where(frame, task), costOf(costs, task), ago(task.changedAt, frame.now))}</li>`;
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

function board(frame: Frame, overview: Overview): Html {
  const { open } = overview;
  if (open.length === 0) return html`<p class="card empty">Nothing is in flight.</p>`;
  const placeOf = (task: ShownTask) => task.work?.step || "At no step";
  const steps = stepOrder(open.map((task) => task.view.steps?.map(({ name }) => name) ?? []));
  const columns = [...new Set([...steps, ...open.map(placeOf)])].flatMap((name) => {
    const tasks = open.filter((task) => placeOf(task) === name);
    if (tasks.length === 0) return [];
    return html`<div><h3>${counted(name, tasks)}</h3>${list(frame, "cards", tasks, (task) => card(frame, task, overview))}</div>`;
  });
  return html`<div class="board">${columns}</div>`;
}
