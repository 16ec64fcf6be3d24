import type { Switch } from "../../store/switches.ts";
import { count } from "../../text/words.ts";
import { ASSETS } from "../assets/routes.ts";
import type { Viewer } from "../auth/viewers.ts";
import type { Repos } from "../data/tasks.ts";
import { type Content, type Html, html } from "../html.ts";
import { ago } from "./words.ts";

/** What every signed-in page is drawn from. */
export interface Frame {
  viewer: Viewer;
  /** The viewer's repositories, or the one that they chose. */
  repos: Repos;
  switches: Map<string, Switch>;
  /** Why Linear will not let Legion in, and the remedy. */
  lockout: string | undefined;
  /** With its query. */
  path: string;
  query: URLSearchParams;
  version: string;
  now: number;
}

const TABS = Object.entries({
  Overview: "/",
  Tasks: "/tasks",
  Results: "/results",
  Spend: "/spend",
  Controls: "/controls",
});

const BRAND = html`<a class="brand" href="/"><img src="${ASSETS.icon.path}" alt="" width="24" height="24">Legion</a>`;

function shell(title: string, body: Html): Html {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Legion</title>
<link rel="icon" href="${ASSETS.icon.path}">
<link rel="stylesheet" href="${ASSETS.style.path}">
<script src="${ASSETS.script.path}"></script>
</head>
<body>${body}</body>
</html>`;
}

/** Each of `parts` is one element, and a live update replaces only those that changed. */
export function layout(frame: Frame, { title, tab, parts }: { title: string; tab: string; parts: Content[] }): Html {
  const { viewer, version, query } = frame;
  const repo = viewer.repos.get(Number(query.get("repo")));
  const tabs = TABS.map(
    ([name, path]) =>
      html`<a href="${path}${repo && `?repo=${repo.id}`}" aria-current="${name === tab ? "page" : "false"}">${name}</a>`,
  );
  return shell(
    title,
    html`<a class="skip" href="#main">Skip to the content</a>
<header class="top"><div>
  ${BRAND}
  <nav aria-label="Pages">${tabs}</nav>
  <span id="live" role="status"></span>
  <button id="theme" class="quiet" type="button" aria-label="Switch between light and dark" hidden>◐</button>
  <form method="post" action="/auth/sign-out">
    <input type="hidden" name="token" value="${viewer.formToken}">
    <span class="login">${viewer.login}</span> <button class="quiet">Sign out</button>
  </form>
</div></header>
<main id="main" tabindex="-1" data-version="${version}">${notices(frame)}${parts}</main>`,
  );
}

function notices({ viewer, switches, lockout, now }: Frame): Content {
  const off = [...switches.values()].map(({ scope, state, set_by, at }) => {
    const what = viewer.repos.get(Number(scope.split(":")[1]))?.fullName ?? "All of Legion";
    const killed = state === "killed";
    return html`<p class="notice ${killed ? "bad" : "warn"}"><strong>${what} is ${killed ? "stopped by the kill switch" : "paused"}.</strong>
      Set by ${set_by}, ${ago(at, now)}. <a href="/controls">Controls</a></p>`;
  });
  const hidden =
    viewer.unconfirmed > 0 &&
    html`<p class="notice warn">GitHub could not confirm your access to ${count(viewer.unconfirmed, "repository", "repositories")}. Nothing of that is shown until it does.</p>`;
  const linear =
    lockout &&
    html`<p class="notice bad"><strong>Work from Linear waits for Legion's operator.</strong> ${lockout}</p>`;
  return html`<div class="notices">${off}${linear}${hidden}</div>`;
}

export function section(id: string, { title, aside }: { title: Content; aside?: Content }, body: Content): Html {
  return html`<section id="${id}" aria-labelledby="${id}-title">
    <div class="heading"><h2 id="${id}-title">${title}</h2>${aside}</div>${body}</section>`;
}

/** What is wider than a phone scrolls, by keyboard too. */
export function scroller(label: string, body: Content): Html {
  return html`<div class="card scroll" role="group" tabindex="0" aria-label="${label}">${body}</div>`;
}

/** What a form that changes one part of the query carries along. */
export function keptFields(query: URLSearchParams, names: string[]): Content {
  return names.map((name) => query.get(name) && html`<input type="hidden" name="${name}" value="${query.get(name)}">`);
}

export function periodChooser(
  { query }: Frame,
  { path, periods, days }: { path: string; periods: number[]; days: number },
): Html {
  const links = periods.map((period) => {
    const chosen = new URLSearchParams({ ...Object.fromEntries(query), days: String(period) }).toString();
    return html`<a href="${path}?${chosen}" aria-current="${String(period === days)}">${period} days</a>`;
  });
  return html`<nav class="filters" aria-label="Period">${links}</nav>`;
}

export function figures(all: [term: string, value: string, note?: Content][]): Html {
  return html`<dl class="figures">${all.map(
    ([term, value, note]) =>
      html`<div class="card"><dt>${term}</dt><dd>${value}</dd>${note && html`<dd class="note">${note}</dd>`}</div>`,
  )}</dl>`;
}

export function repoChooser({ viewer, repos, query }: Frame): Content {
  if (viewer.repos.size < 2) return html`<span class="muted">${[...viewer.repos.values()][0]?.fullName}</span>`;
  const options = [...viewer.repos.values()].map(
    ({ id, fullName }) =>
      html`<option value="${id}" ${repos.size === 1 && repos.has(id) && "selected"}>${fullName}</option>`,
  );
  return html`<form class="row">${keptFields(query, ["days", "q", "state"])}
    <select name="repo" aria-label="Repository"><option value="">All repositories</option>${options}</select>
    <button>Show</button></form>`;
}

export function signInPage({ appUrl, next }: { appUrl: string; next: string }): Html {
  // The whole address, since the cookie must be set on the host that GitHub sends the person back to.
  return shell(
    "Sign in",
    html`<main class="alone card">${BRAND}<h1>See what your agents are doing</h1>
      <p class="muted">You will see the repositories that you can read on GitHub, and no others.</p>
      <a class="button primary" href="${appUrl}/auth/sign-in?${new URLSearchParams({ next }).toString()}">Sign in with GitHub</a></main>`,
  );
}

const PROBLEMS: Record<number, string> = {
  403: "Not allowed",
  404: "Not found",
  409: "That could not be done as asked",
};

export function problemPage({ status, message, back }: { status: number; message: string; back?: string }): Html {
  const title = PROBLEMS[status] ?? "That did not work";
  return shell(
    title,
    html`<main class="alone card">${BRAND}<h1>${title}</h1><p class="muted">${message}</p>
      <a class="button" href="${back ?? "/"}">${back ? "See how it stands now" : "Go to the dashboard"}</a></main>`,
  );
}
