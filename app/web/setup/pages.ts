import { PERMISSIONS } from "../../features/onboarding/permissions.ts";
import { html } from "../html.ts";
import { PRIVATE_APP } from "./address.ts";
import { notice, type SetupPage } from "./frame.ts";
import { manifestFor, registrationUrl } from "./manifest.ts";
import type { Progress } from "./progress.ts";

export function lockedPage({ hasApp, fromGitHub }: { hasApp: boolean; fromGitHub: boolean }): SetupPage {
  return {
    title: hasApp ? "The set-up page is locked" : "Legion is being set up",
    lead: hasApp
      ? "Legion is running. Its operator can open this page at any time, to see where the installation stands or to change it."
      : "Open the link that Legion printed when it started. It works once, within a day.",
    body: html`<p>For a new link, run <code>legion setup</code> where Legion runs, as the same user.
        With Compose, that is <code>docker compose exec legion legion setup</code>.</p>
      ${fromGitHub && !hasApp && notice("warn", "Keep this tab. Open the link in another, then reload this one within the hour, and Legion gets the new App's key.")}
      ${hasApp && html`<div class="row"><a class="button primary" href="/">Open the dashboard</a></div>`}`,
  };
}

export function problemPage(message: string): SetupPage {
  return {
    title: "That did not work",
    lead: message,
    body: html`<div class="row"><a class="button primary" href="/setup">Go on with set-up</a></div>`,
  };
}

export function createPage(draft: NonNullable<Progress["draft"]>, error?: string): SetupPage {
  const { answers, reached, origin, state } = draft;
  const rows = PERMISSIONS.map(
    ({ title, access, purpose }) =>
      html`<tr><th scope="row">${title}</th><td>${access}</td><td class="muted">${purpose}</td></tr>`,
  );
  const tested = reached ? "leads to this server." : "did not pass its test. You can correct it later.";
  return {
    step: "Create",
    title: "Create your GitHub App",
    lead: `It will be private to ${answers.organization || "your account"}. It cannot change workflows, secrets or a repository's settings.`,
    postsTo: answers.webUrl,
    body: html`${error ? notice("bad", error) : notice(reached ? "good" : "warn", html`<strong>${answers.publicUrl}</strong> ${tested}`)}
      <table><thead><tr><th scope="col">Permission</th><th scope="col">Access</th><th scope="col">For</th></tr></thead><tbody>${rows}</tbody></table>
      <p class="aside muted">${PRIVATE_APP}</p>
      <form class="row" method="post" action="${registrationUrl(answers, state)}">
        <input type="hidden" name="manifest" value="${JSON.stringify(manifestFor(answers, origin))}">
        <button class="primary">Create the App on GitHub</button>
        <a class="button" href="/setup/app">I have an App already</a><a class="button" href="/setup/address">Back</a></form>`,
  };
}
