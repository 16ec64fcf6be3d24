import type { LinearFacts } from "../../features/doctor/diagnose-app.ts";
import { linearFacts } from "../../features/doctor/examine.ts";
import type { Services } from "../../runtime/services.ts";
import { listed, listedUpTo } from "../../text/words.ts";
import { LinearEnvironment, type LinearSettings, usesLinear } from "../../trackers/linear/settings.ts";
import { html } from "../html.ts";
import { BACK, type Field, type Filled, fields, form, notice, removalOf, render } from "./frame.ts";
import { type Env, withoutEmpty } from "./saved.ts";

const FIELDS: Field[] = [
  { name: "LINEAR_CLIENT_ID", label: "Client ID" },
  { name: "LINEAR_CLIENT_SECRET", label: "Client secret", secret: true },
  {
    name: "LINEAR_API_KEY",
    label: "Or a personal API key",
    secret: true,
    hint: "In place of the application. Legion then writes under your name.",
  },
  {
    name: "LINEAR_WEBHOOK_SECRET",
    label: "Webhook signing secret",
    secret: true,
    removable: true,
    hint: "Without it, Legion asks Linear for changes twice a minute.",
  },
  {
    name: "LINEAR_REPOSITORIES",
    label: "Where tickets go",
    hint: html`By team key, label or project, with <code>*</code> for the rest: <code>ENG=acme/api,label:docs=acme/site,*=acme/web</code>.`,
  },
  { name: "LINEAR_APPROVERS", label: "Who may start and approve work", hint: "E-mail addresses, with commas between." },
  { name: "LINEAR_STARTERS", label: "Who may only start work", hint: "Further addresses, if any." },
];

export const NO_LINEAR: Env = Object.fromEntries(FIELDS.map(({ name }) => [name, undefined]));

/** By a field's name. What is no field's fault is under `form`. */
export type Problems = Env;

export function askLinear(given: Filled & { token: string; appUrl: string; connected: boolean }): Promise<Response> {
  const { token, appUrl, connected, errors } = given;
  const body = form({ action: "/setup/linear", token }, [
    errors && notice("bad", `${errors.form ?? ""} Nothing was saved.`),
    html`<p>In Linear's API settings, create an OAuth application with the callback URL <code>${appUrl}/api/linear/callback</code>.
      Give it the webhook <code>${appUrl}/api/linear/webhooks</code>, for issues, comments and agent session events.</p>`,
    fields(FIELDS, given),
    html`<div class="row"><button class="primary">Test and save</button>${BACK}
      ${connected && !usesLinear(given.fixed) && html`<button class="danger" name="disconnect" value="yes">Disconnect Linear</button>`}</div>`,
  ]);
  const lead = "Legion takes work from GitHub issues as it is. With these settings it takes Linear tickets too.";
  return render({ title: "Linear's settings", lead, body }, errors ? 422 : 200);
}

/** What a posted form makes of the present settings. A secret that is left empty is kept. */
export function linearChanges({ form, present, fixed }: { form: Env; present: Env; fixed: Env }): Env {
  const changes = { ...NO_LINEAR };
  for (const { name, secret } of FIELDS) {
    const kept = (secret || form[name] === undefined) && !form[removalOf(name)] ? present[name] : undefined;
    changes[name] = fixed[name] ? undefined : form[name] || kept;
  }
  // The way of signing in that is not in use leaves no secret behind.
  const unused = (changes.LINEAR_CLIENT_ID ?? fixed.LINEAR_CLIENT_ID) ? "LINEAR_API_KEY" : "LINEAR_CLIENT_SECRET";
  return { ...changes, [unused]: fixed[unused] ? undefined : form[unused] || undefined };
}

/** Settings that Legion would refuse at its next start must never be saved. */
export function parseLinear(given: Env): { settings: LinearSettings } | { errors: Problems } {
  const env = withoutEmpty(given);
  const { LINEAR_CLIENT_ID: id, LINEAR_CLIENT_SECRET: secret, LINEAR_API_KEY: key } = env;
  const parsed = LinearEnvironment.safeParse(env);
  const errors: Problems = {};
  for (const { path, message } of parsed.error?.issues ?? []) {
    const field = FIELDS.find(({ name }) => name === path[0]);
    if (field?.name !== "LINEAR_CLIENT_ID")
      errors[field?.name ?? "form"] = `${field ? "This" : String(path[0])} ${message}.`;
  }
  if (!id && (secret || !key)) errors.LINEAR_CLIENT_ID = "Give the application's client ID and secret, or an API key.";
  if (id && !secret) errors.LINEAR_CLIENT_SECRET = "Copy this too from the application in Linear.";
  if (id && key) errors.LINEAR_API_KEY = "To use a key, empty the client ID.";
  return parsed.data && Object.keys(errors).length === 0 ? { settings: parsed.data } : { errors };
}

/** What Linear and GitHub make of the settings. An application's lockout is not among it: installing mends that. */
export function linearProblems(facts: LinearFacts, settings: LinearSettings): Problems {
  const { teams = [], people = [], teamKeys = [] } = facts.unknown ?? {};
  const strangers = (among: string[] = []) => {
    const named = people.filter((entry) => among.includes(entry));
    return named.length > 0 ? `Linear has no active user for ${listed(named)}.` : "";
  };
  const routing = [
    teams.length > 0 && `Linear shows Legion no team ${listed(teams)}, only ${listedUpTo(20, teamKeys)}.`,
    facts.uninstalled.length > 0 && `The GitHub App is not installed on ${listed(facts.uninstalled)}.`,
  ];
  return withoutEmpty({
    form: facts.error && `Linear could not be asked (${facts.error}). Try again.`,
    LINEAR_API_KEY: settings.oauth ? "" : facts.lockout?.says,
    LINEAR_REPOSITORIES: routing.filter(Boolean).join(" "),
    LINEAR_APPROVERS: strangers(settings.approvers) || (facts.approvers === 0 ? "List at least one person." : ""),
    LINEAR_STARTERS: strangers(settings.starters),
  });
}

/** Each problem with its field's label, for a page that does not show the form. */
export function labelled(problems: Problems): string[] {
  return Object.entries(problems).map(([key, problem]) => {
    const label = FIELDS.find(({ name }) => name === key)?.label.replace("Or a p", "P");
    return label ? `${label}: ${problem}` : `${problem}`;
  });
}

/** Tries settings that are not in use yet. */
export async function tryLinear(services: Services, settings: LinearSettings, installed: string[]): Promise<Problems> {
  const { clock, db } = services;
  const { connectLinear } = await import("../../trackers/linear/connect.ts");
  const linear = connectLinear({ settings, clock, db });
  const facts = await linearFacts({ settings: { ...services.settings, linear: settings }, linear, clock }, installed);
  return facts ? linearProblems(facts, settings) : {};
}
