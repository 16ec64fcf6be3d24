import { createHash } from "node:crypto";
import { raw } from "hono/html";
import { ASSETS } from "../assets/routes.ts";
import { type Content, type Html, html } from "../html.ts";
import { PRIVATE } from "../respond.ts";
import type { Env } from "./saved.ts";

const STEPS = ["Address", "Create", "Connect"] as const;

const STYLE = `${ASSETS.style.body}
main.setup { max-width: 46rem; gap: 1.3rem; padding-top: 2.2rem }
.setup > .card, .fields { display: grid; gap: 1.1rem }
.setup > .card { padding: clamp(1rem, 4vw, 1.8rem) }
.setup header p { margin-top: .4rem }
.steps { display: flex; gap: .5rem; padding: 0; list-style: none }
.steps li { flex: 1; padding-top: .45rem; border-top: 4px solid var(--tone, var(--line)); color: var(--muted); font-size: .87rem; font-weight: 500 }
.steps [aria-current=step] { color: var(--ink); font-weight: 650 }
.field { display: grid; gap: .25rem }
.field label { font-weight: 600 }
.field p, .setup details, .aside { font-size: .88rem }
.field :is(input:not([type=checkbox]), textarea) { width: 100%; padding: .5rem .7rem; border: 1px solid var(--muted); border-radius: 7px; background: var(--card); color: inherit; font: inherit }
.field [readonly][readonly] { border-color: var(--line); background: var(--well) }
.field.bad [aria-invalid=true] { border-color: var(--tone) }
.field .error { color: var(--tone); font-weight: 500 }
.setup details > :not(summary) { margin-top: .7rem }
.field .tick { display: flex; align-items: center; gap: .5rem; padding-block: .3rem; font-size: .88rem; font-weight: 400 }
.setup :is(button, .button) { white-space: normal; text-align: left }
.checklist { padding: 0; list-style: none }
.checklist > li { display: grid; grid-template-columns: 24px 1fr; gap: .7rem; padding-block: .85rem; border-top: 1px solid var(--line) }
.checklist > li > div { display: grid; gap: .45rem }
.checklist .sign { height: 24px; border-radius: 50%; background: var(--wash); color: var(--tone); font-size: 13px; font-weight: 700; line-height: 24px; text-align: center }
.checklist h2 { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 .6rem }
.checklist h2 small { color: var(--tone); font-size: .82rem }
.checklist p { font-size: .92rem }
.checklist .row { gap: .5rem }
.setup th, .setup td { text-align: left; vertical-align: top }
.setup .prose li + li { margin-top: .3rem }
`;

const ICON = `data:image/svg+xml,${encodeURIComponent(ASSETS.icon.body)}`;
const STYLE_HASH = createHash("sha256").update(STYLE).digest("base64");

export interface SetupPage {
  title: string;
  lead: Content;
  body?: Content;
  step?: (typeof STEPS)[number];
  /** Another site that a form on the page may post to. */
  postsTo?: string;
}

/** All of a page is in its one answer, because the server may be restarting when the browser would ask for more. */
export async function render({ title, lead, body, step, postsTo }: SetupPage, status = 200): Promise<Response> {
  const current = step ? STEPS.indexOf(step) : -1;
  const steps = STEPS.map(
    (name, index) =>
      html`<li class="${index < current ? "good" : index === current && "busy"}" aria-current="${index === current ? "step" : "false"}">${index + 1}. ${name}</li>`,
  );
  const page = html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Legion</title>
<link rel="icon" href="${ICON}">
<style>${raw(STYLE)}</style>
</head>
<body>
<header class="top"><div><span class="brand"><img src="${ICON}" alt="" width="24" height="24">Legion</span><span class="muted">Set-up</span></div></header>
<main class="setup">${step && html`<ol class="steps" aria-label="Steps">${steps}</ol>`}
<div class="card"><header><h1>${title}</h1><p class="muted">${lead}</p></header>${body}</div></main>
</body>
</html>`;
  const policy = `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; img-src data:; form-action 'self' ${postsTo ?? ""}; base-uri 'none'; frame-ancestors 'none'`;
  const headers = { ...PRIVATE, "content-security-policy": policy, "content-type": "text/html; charset=utf-8" };
  return new Response(String(await page), { status, headers });
}

export interface Field {
  name: string;
  label: string;
  hint?: Content;
  /** Once saved, it is never sent to a browser. */
  secret?: boolean;
  /** A secret that Legion can do without, so the form offers to remove it. */
  removable?: boolean;
  lines?: number;
}

/** What a form shows, by the fields' names. Of a secret's value, it shows only that there is one. */
export interface Filled {
  values: Env;
  /** What the environment sets. */
  fixed: Env;
  /** A form that was refused comes back as it was posted. */
  typed?: Env;
  errors?: Env;
}

export const removalOf = (name: string): string => `remove-${name}`;

export function fields(all: Field[], filled: Filled): Html[] {
  const firstWrong = all.find(({ name }) => filled.errors?.[name]);
  return all.map((one) => field(one, filled, one === firstWrong));
}

function field({ name, label, hint, secret, removable, lines }: Field, filled: Filled, focused: boolean): Html {
  const [fixed, error] = [filled.fixed[name], filled.errors?.[name]];
  const value = fixed ? !secret && fixed : (filled.typed?.[name] ?? (!secret && filled.values[name]));
  const kept = secret && !fixed && filled.values[name] !== undefined;
  const attributes = html`id="${name}" name="${name}" ${fixed !== undefined && "readonly"} ${focused && "autofocus"}
    autocomplete="${secret && !lines ? "new-password" : "off"}" autocapitalize="none" spellcheck="false"
    aria-invalid="${String(Boolean(error))}" aria-describedby="${name}-help"`;
  return html`<div class="field ${error && "bad"}"><label for="${name}">${label}</label>
    ${lines ? html`<textarea ${attributes} rows="${lines}">${value}</textarea>` : html`<input ${attributes} type="${secret ? "password" : "text"}" value="${value}">`}
    <div id="${name}-help">${error && html`<p class="error" role="alert">${error}</p>`}
      <p class="muted">${hint} ${fixed && "The environment sets this."} ${kept && html`<strong>One is saved.</strong> Leave this empty to keep it.`}</p></div>
    ${kept && removable && html`<label class="tick"><input type="checkbox" name="${removalOf(name)}" ${filled.typed?.[removalOf(name)] && "checked"}>Remove the saved one</label>`}</div>`;
}

export function form({ action, token }: { action: string; token: string }, content: Content): Html {
  return html`<form class="fields" method="post" action="${action}"><input type="hidden" name="token" value="${token}">${content}</form>`;
}

export function notice(tone: "good" | "warn" | "bad", content: Content): Html {
  return html`<p class="notice ${tone}" role="${tone === "good" ? "status" : "alert"}">${content}</p>`;
}

export const BACK = html`<a class="button" href="/setup">Back</a>`;
