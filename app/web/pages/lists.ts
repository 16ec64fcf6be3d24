import type { Costs } from "../data/costs.ts";
import type { MergeQueue } from "../data/overview.ts";
import type { ShownTask } from "../data/tasks.ts";
import { type Content, type Html, html, link } from "../html.ts";
import { gist } from "../markdown.ts";
import type { Frame } from "./layout.ts";
import { ago, badge, duration, facts, money, statusOf } from "./words.ts";

// How a task looks in a list, on whichever page.

export const named = (task: ShownTask) => html`<a class="title" href="/tasks/${task.id}">${task.title}</a>`;

export const where = ({ repos }: Frame, { repo, key }: ShownTask) => (repos.size > 1 ? `${repo.fullName} ${key}` : key);

export const counted = (title: string, items: unknown[]) => html`${title} <span class="count">${items.length}</span>`;

export function costOf(costs: Costs, { id }: ShownTask): Content {
  const usd = costs.get(id) ?? 0;
  return usd > 0 && money(usd);
}

/** A link's address: this page's query, with these changes. */
export function withQuery(
  path: string,
  { query }: Frame,
  changes: Record<string, string | number | undefined>,
): string {
  const all = Object.entries({ ...Object.fromEntries(query), ...changes });
  const kept = new URLSearchParams(
    all.flatMap(([name, value]): [string, string][] => (value ? [[name, String(value)]] : [])),
  );
  return kept.size > 0 ? `${path}?${kept}` : path;
}

export function taskRow(frame: Frame, task: ShownTask, costs: Costs): Html {
  const { ended_at, standing, view } = task;
  const details = facts(
    where(frame, task),
    view.pull && link(view.pull.url, `Pull request #${view.pull.number}`),
    ended_at && `took ${duration(ended_at - task.created_at)}`,
    costOf(costs, task),
    ago(ended_at ?? task.changedAt, frame.now),
  );
  const why = task.state !== "merged" && standing && html`<p class="reason brief">${gist(standing.reason)}</p>`;
  return html`<li><div><p class="row">${named(task)}${badge(statusOf(task))}</p>${why}${details}</div></li>`;
}

const MOST_BEHIND = 10;

export function mergeQueue({ train, behind, front }: MergeQueue, shown?: ShownTask): Html {
  const cars = (tasks: ShownTask[]) =>
    html`<ol class="cars">${tasks.map(
      (task) =>
        html`<li aria-current="${String(task.id === shown?.id)}">${named(task)} <span class="muted">#${task.pull_number}</span></li>`,
    )}</ol>`;
  const title = train?.pull
    ? html`${link(train.pull.url, `Train #${train.pull.number}`)} tests these together`
    : "A train is forming";
  const more = behind.length > MOST_BEHIND && html`<p class="muted">And ${behind.length - MOST_BEHIND} more.</p>`;
  const rest =
    behind.length > 0 &&
    html`<div><p>${train ? "Behind it" : "In turn"}</p>${cars(behind.slice(0, MOST_BEHIND))}${more}</div>`;
  return html`<div class="card queue"><h3>Into ${front.view.base ? html`<code>${front.view.base}</code>` : "the default branch"} of ${front.repo.fullName}</h3>
    ${train && html`<div class="train busy"><p>${title}</p>${cars(train.cars)}</div>`}${rest}</div>`;
}
