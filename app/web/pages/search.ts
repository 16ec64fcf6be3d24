import { HttpError } from "../../runtime/http.ts";
import { capitalised, count } from "../../text/words.ts";
import { type Found, LONGEST_SEARCH, type Search, STATES } from "../data/search.ts";
import { type Html, html } from "../html.ts";
import { type Frame, keptFields, layout, repoChooser } from "./layout.ts";
import { taskRow, withQuery } from "./lists.ts";

const PAGE_SIZE = 25;
const STATE_NAMES = Object.keys(STATES) as Search["state"][];

export function searchIn(query: URLSearchParams): Search {
  const words = query.get("q")?.trim() ?? "";
  if (words.length > LONGEST_SEARCH)
    throw new HttpError(400, `A search may have ${LONGEST_SEARCH} characters. Use fewer words.`);
  const state = STATE_NAMES.find((name) => name === query.get("state")) ?? "all";
  return { words, state, page: Math.max(1, Math.floor(Number(query.get("page"))) || 1), size: PAGE_SIZE };
}

export function searchForm({ query }: Frame): Html {
  return html`<search><form class="row" action="/tasks">${keptFields(query, ["repo", "state"])}
    <input type="search" name="q" value="${query.get("q")}" maxlength="${LONGEST_SEARCH}" aria-label="Title, issue or pull request" placeholder="Title, #12 or ENG-34">
    <button>Search</button></form></search>`;
}

export function searchPage(frame: Frame, found: Found): Html {
  const { words, total, page, pages, tasks, costs } = found;
  const states = STATE_NAMES.map(
    (state) =>
      html`<a href="${withQuery("/tasks", frame, { state, page: undefined })}" aria-current="${String(state === found.state)}">${capitalised(state)}</a>`,
  );
  const turn = (to: number, label: string) =>
    to >= 1 && to <= pages
      ? html`<a class="button" href="${withQuery("/tasks", frame, { page: to })}">${label}</a>`
      : html`<span></span>`;
  const parts = [
    html`<div class="heading"><h1>Tasks</h1><div class="row">${repoChooser(frame)}${searchForm(frame)}</div></div>`,
    html`<div class="heading filters"><nav aria-label="State">${states}</nav><p class="muted">${count(total, "task")}</p></div>`,
    total > 0
      ? html`<ul id="found" class="card rows">${tasks.map((task) => taskRow(frame, task, costs))}</ul>`
      : html`<p class="card empty">${words ? html`No task here has “${words}” in its title, its key or the number of its pull request.` : "There are none."}</p>`,
    pages > 1 &&
      html`<nav class="paging" aria-label="More tasks">${turn(page - 1, "Newer")}<span>Page ${page} of ${pages}</span>${turn(page + 1, "Older")}</nav>`,
  ];
  return layout(frame, { title: words ? `${words} · Tasks` : "Tasks", tab: "Tasks", parts });
}
