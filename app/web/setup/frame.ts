import { createHash } from "node:crypto";
import { raw } from "hono/html";
import { ASSETS } from "../assets/routes.ts";
import { type Content, type Html, html } from "../html.ts";
import { PRIVATE } from "../respond.ts";

const STEPS = ["Address", "Create", "Install", "Linear"] as const;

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
.field input { width: 100%; padding: .5rem .7rem; border: 1px solid var(--muted); border-radius: 7px; background: var(--card); color: inherit; font: inherit }
.field input[readonly] { border-color: var(--line); background: var(--well) }
.field input[aria-invalid=true] { border-color: var(--tone) }
.field .error { color: var(--tone); font-weight: 500 }
.setup details > :not(summary) { margin-top: .7rem }
.setup details .fields { font-size: 1rem }
.setup details[open] + form .primary { border-color: var(--line); background: var(--card); color: inherit }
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

interface Field {
  name: string;
  label: string;
  hint?: Content;
  value?: string;
  error?: string;
  secret?: boolean;
  fixed?: boolean;
}

export function field({ name, label, hint, value, error, secret, fixed }: Field): Html {
  return html`<div class="field ${error && "bad"}"><label for="${name}">${label}</label>
    <input id="${name}" name="${name}" type="${secret ? "password" : "text"}" value="${value}" ${fixed && "readonly"}
      autocomplete="off" autocapitalize="none" spellcheck="false" aria-invalid="${String(Boolean(error))}" aria-describedby="${name}-help">
    <div id="${name}-help">${error && html`<p class="error" role="alert">${error}</p>`}
      <p class="muted">${hint} ${fixed && "The environment sets this."}</p></div></div>`;
}

export function form({ action, token }: { action: string; token: string }, content: Content): Html {
  return html`<form class="fields" method="post" action="${action}"><input type="hidden" name="token" value="${token}">${content}</form>`;
}

export function notice(tone: "good" | "warn" | "bad", content: Content): Html {
  return html`<p class="notice ${tone}" role="${tone === "good" ? "status" : "alert"}">${content}</p>`;
}
