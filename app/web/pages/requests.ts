import { count } from "../../text/words.ts";
import type { ShownTask } from "../data/tasks.ts";
import { type Content, type Html, html, link } from "../html.ts";
import { gist } from "../markdown.ts";
import type { Frame } from "./layout.ts";
import { named, where } from "./lists.ts";
import { ago, badge, facts, statusOf, workStatus } from "./words.ts";

// What waits for a person, and where they can give it.

const MOST_NAMED = 50;

/** Approvals and answers are given where Legion asked for them, so that they are bound to what the person saw. */
export function placeToAct({ work, view: { pull, issue } }: Pick<ShownTask, "work" | "view">) {
  if (!work || work.elsewhere) return undefined;
  const { needs, step, takesAnswer, reason, remedy = "" } = work;
  // A wait that names no person may still leave the merge to one.
  if (!needs) return pull && remedy.includes(pull.url) ? { ...pull, name: `#${pull.number}`, verb: "Open" } : undefined;
  // What holds a task outside its steps may be the issue's labels or text, or the state of its pull request.
  const onPull = step ? needs !== "issue-approval" && !takesAnswer : pull && (reason + remedy).includes(pull.url);
  const verb = needs !== "person" ? "Review" : takesAnswer ? "Answer on" : "Open";
  if (pull && onPull) return { url: pull.url, name: `#${pull.number}`, verb };
  return issue && { url: issue.url, name: issue.key, verb };
}

export function answerLink(task: ShownTask): Content {
  const place = task.repo.canWrite && placeToAct(task);
  if (!place) return undefined;
  const what = place.verb === "Open" && place.url === task.view.pull?.url ? "pull request " : "";
  return link(place.url, `${place.verb} ${what}${place.name}`, "button primary");
}

/** Tasks that one cause has stopped, such as a broken config, are one request. Longest wait first. */
export function requestsAmong(tasks: ShownTask[]): ShownTask[][] {
  const requests = new Map<string, ShownTask[]>();
  for (const task of tasks.filter(({ work }) => work?.needs).sort((one, other) => one.changedAt - other.changedAt)) {
    const { kind, takesAnswer, reason } = task.work ?? {};
    const cause = kind === "escalate" && !takesAnswer ? `${task.repo_id} ${reason}` : String(task.id);
    requests.get(cause)?.push(task) ?? requests.set(cause, [task]);
  }
  return [...requests.values()];
}

export function requestRow(frame: Frame, tasks: ShownTask[]): Content {
  const [first] = tasks;
  if (!first?.work) return undefined;
  const { reason, remedy } = first.work;
  const status = workStatus(first.work);
  const alone = tasks.length === 1;
  const button = alone && answerLink(first);
  const title = alone ? named(first) : html`<strong>${count(tasks.length, "task")} in ${first.repo.fullName}</strong>`;
  const details = facts(
    alone && where(frame, first),
    html`asked ${ago(first.changedAt, frame.now)}`,
    first.held && "an answer is acted on once the work is resumed",
  );
  return html`<li class="${status.tone} flagged"><div><p class="row">${title}${badge(status)}${first.held && badge(statusOf(first))}</p>
    <p class="reason brief">${gist(reason)}</p>${!button && first.repo.canWrite && remedy && html`<p class="remedy">${gist(remedy)}</p>`}
    ${details}${!alone && members(first, tasks)}</div>${button}</li>`;
}

function members(first: ShownTask, tasks: ShownTask[]): Html {
  const more =
    tasks.length > MOST_NAMED && html`<li><a href="/tasks?state=open&repo=${first.repo_id}">All open tasks</a></li>`;
  return html`<details id="request-${first.id}"><summary>Which tasks</summary>
    <ul class="members">${tasks.slice(0, MOST_NAMED).map((task) => html`<li>${named(task)} <span class="muted">${task.key}</span></li>`)}${more}</ul></details>`;
}
