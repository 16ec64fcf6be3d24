import { PROVIDER_KEYS } from "../../../action/protocol/providers.ts";
import { PERMISSIONS } from "../../features/onboarding/permissions.ts";
import { count } from "../../text/words.ts";
import { type Content, html } from "../html.ts";
import type { Answers } from "./answers.ts";
import { field, form, notice, type SetupPage } from "./frame.ts";
import type { CreatedApp } from "./manifest.ts";

type Texts = Partial<Record<string, string>>;

export const LOCKED: SetupPage = {
  title: "Legion is being set up",
  lead: "Open the link that Legion printed in its terminal. It works once: for a new one, start Legion again.",
};

export function addressPage(given: {
  token: string;
  local: string;
  values: Texts;
  fixed: Partial<Answers>;
  errors?: Texts;
  mayOverrule?: boolean;
}): SetupPage {
  const { token, local, values, fixed, errors = {}, mayOverrule } = given;
  const ask = (name: keyof Answers, label: string, hint: Content) =>
    field({ name, label, hint, value: fixed[name] ?? values[name], error: errors[name], fixed: name in fixed });
  return {
    step: "Address",
    title: "Where will GitHub find Legion?",
    lead: "GitHub sends its webhooks to Legion, and your Actions runners fetch their work from it. Both need an address that leads here.",
    body: form({ action: "/setup/address", token }, [
      ask("publicUrl", "Public address", html`An HTTPS address that forwards to <code>${local}</code>.`),
      html`<details class="prose"><summary>I have no such address yet</summary><ul>
        <li>On a server, put a proxy in front: <code>caddy reverse-proxy --from YOUR-HOST --to ${local}</code></li>
        <li>On a laptop, open a tunnel: <code>cloudflared tunnel --url ${local}</code>. The address goes into the App and each repository's workflow, so for lasting use take one that stays.</li>
        <li>A webhook relay such as smee.io is not enough, because runners need Legion's answers.</li></ul></details>`,
      ask(
        "source",
        "Legion's source",
        html`The copy of Legion that your workflows will call, as <code>owner/name@ref</code>.`,
      ),
      ask("organization", "Organisation", "The one that owns your repositories. Leave it empty for your own account."),
      ask("webUrl", "GitHub", "For GitHub Enterprise Server, its own address."),
      html`<div class="row"><button class="primary">Test the address and go on</button>
        ${mayOverrule && html`<button name="overrule" value="yes">Go on all the same</button>`}</div>`,
    ]),
  };
}

export function createPage(given: {
  answers: Answers;
  reached: boolean;
  action: string;
  manifest: object;
  error?: string;
}): SetupPage {
  const { answers, reached, action, manifest, error } = given;
  const rows = PERMISSIONS.map(
    ({ title, access, purpose }) =>
      html`<tr><th scope="row">${title}</th><td>${access}</td><td class="muted">${purpose}</td></tr>`,
  );
  return {
    step: "Create",
    title: "Create your GitHub App",
    lead: `It will be private to ${answers.organization || "your account"}. It cannot change workflows, secrets or a repository's settings.`,
    postsTo: answers.webUrl,
    body: html`${error && notice("bad", error)}
      ${notice(reached ? "good" : "warn", html`<strong>${answers.publicUrl}</strong> ${reached ? "leads to this server." : "did not pass its test."}`)}
      <table><thead><tr><th scope="col">Permission</th><th scope="col">Access</th><th scope="col">For</th></tr></thead><tbody>${rows}</tbody></table>
      <form class="row" method="post" action="${action}"><input type="hidden" name="manifest" value="${JSON.stringify(manifest)}">
        <button class="primary">Create the App on GitHub</button><a class="button" href="/setup/address">Back</a></form>`,
  };
}

export function installPage(given: { app: CreatedApp; file: string; looked: boolean }): SetupPage {
  const { app, file, looked } = given;
  return {
    step: "Install",
    title: "Install it on your repositories",
    lead: "Each one that you choose gets a pull request with a config that fits it. Nothing changes until you merge that.",
    body: html`${
      looked
        ? notice("warn", "GitHub shows no installation yet. An organisation's owner may have to approve it.")
        : notice("good", html`<strong>${app.name}</strong> is created, and running.`)
    }
      <div class="row"><a class="button primary" href="${app.url}/installations/new" target="_blank" rel="noreferrer">Install on GitHub (new tab)</a>
        <a class="button" href="/setup?looked">I have installed it</a></div>
      <p class="aside muted">Its credentials are in <code>${file}</code>, which only Legion's user can read. Keep a copy somewhere safe.</p>`,
  };
}

export function linearPage(given: {
  token: string;
  appUrl: string;
  repositories: string[];
  values?: Texts;
  error?: string;
  /** The operator has asked for the form. */
  open?: boolean;
}): SetupPage {
  const { token, appUrl, repositories, error, open } = given;
  const values = given.values ?? { LINEAR_REPOSITORIES: repositories[0] && `*=${repositories[0]}` };
  const ask = (name: string, label: string, hint?: Content) => field({ name, label, hint, value: values[name] });
  const secret = (name: string, label: string, hint?: Content) => field({ name, label, hint, secret: true });
  const fields = [
    html`<p>In Linear's API settings, create an OAuth application with the callback URL <code>${appUrl}/api/linear/callback</code>.
      Give it the webhook <code>${appUrl}/api/linear/webhooks</code>, for issues, comments and agent session events.</p>`,
    ask("LINEAR_CLIENT_ID", "Client ID"),
    secret("LINEAR_CLIENT_SECRET", "Client secret"),
    secret(
      "LINEAR_WEBHOOK_SECRET",
      "Webhook signing secret",
      "Without it, Legion asks Linear for changes twice a minute.",
    ),
    secret(
      "LINEAR_API_KEY",
      "Or a personal API key",
      "In place of the application. Legion then writes under your name.",
    ),
    ask("LINEAR_REPOSITORIES", "Where tickets go", html`By team key, such as <code>ENG=acme/api,*=acme/web</code>.`),
    ask("LINEAR_APPROVERS", "Who may start and approve work", "E-mail addresses, with commas between."),
    html`<div class="row"><button class="primary">Connect Linear</button></div>`,
  ];
  return {
    step: "Linear",
    title: "Do you use Linear?",
    lead: "Legion takes work from GitHub issues as it is. It can take Linear tickets too, now or later.",
    body: html`${error ? notice("bad", error) : notice("good", `Legion is installed on ${count(repositories.length, "repository", "repositories")}.`)}
      <details ${(error || open) && "open"}><summary>Connect a Linear workspace</summary>${form({ action: "/setup/linear", token }, fields)}</details>
      ${form({ action: "/setup/finish", token }, html`<div class="row"><button class="primary">Finish without Linear</button></div>`)}`,
  };
}

export const LINEAR_SAVED: SetupPage = {
  step: "Linear",
  title: "Linear's settings are saved",
  lead: "Legion takes a moment to load them.",
  body: html`<div class="row"><a class="button primary" href="/setup">Go on</a></div>`,
};

export function linearInstallPage({
  token,
  url,
  problem,
}: {
  token: string;
  url?: string;
  problem?: string;
}): SetupPage {
  return {
    step: "Linear",
    title: url ? "Let Legion into your workspace" : problem ? "Linear is not working yet" : "Linear is connected",
    lead: url
      ? "A workspace admin approves this in Linear."
      : (problem ?? "Give a ticket the label legion to start work."),
    body: form(
      { action: "/setup/finish", token },
      html`<div class="row">${url && html`<a class="button primary" href="${url}" target="_blank" rel="noreferrer">Install in Linear (new tab)</a>`}
        <button class="${!url && "primary"}">Finish</button><a class="button" href="/setup/linear">Change the settings</a></div>`,
    ),
  };
}

export function donePage({
  appUrl,
  webUrl,
  repositories,
}: {
  appUrl: string;
  webUrl: string;
  repositories: string[];
}): SetupPage {
  const { anthropic, openai, google } = PROVIDER_KEYS;
  const links = repositories
    .slice(0, 5)
    .map((name, index) => html`${index > 0 && ", "}<a href="${webUrl}/${name}/pulls">${name}</a>`);
  return {
    title: "Legion is set up",
    lead: "This page is now closed for good. The rest happens in your repository.",
    body: html`<div class="prose"><ol>
      <li>Open the pull request <strong>Set up Legion</strong> in ${links}. Add the workflow by its link, and merge it.</li>
      <li>Add two of <code>${anthropic}</code>, <code>${openai}</code> and <code>${google}</code> as Actions secrets.</li>
      <li>Give an issue the label <code>legion</code>. If nothing happens, comment <code>/legion doctor</code>.</li></ol></div>
      <div class="row"><a class="button primary" href="${appUrl}/">Open the dashboard</a></div>`,
  };
}
