import { count } from "../../text/words.ts";
import { type Content, html } from "../html.ts";
import { firstLine } from "../markdown.ts";
import { notice, type SetupPage } from "./frame.ts";
import type { Standing } from "./standing.ts";
import { type Action, type Step, stepsLeft, stepsOf } from "./steps.ts";

const LOOKS: Record<Step["state"], { tone: string; sign: string; word: string }> = {
  done: { tone: "good", sign: "✓", word: "Done" },
  todo: { tone: "warn", sign: "!", word: "To do" },
  later: { tone: "idle", sign: "…", word: "Later" },
  off: { tone: "idle", sign: "–", word: "Optional" },
};

/** By `?done=`: what the request before this page did. */
const NEWS = new Map([
  ["app", notice("good", "Legion has its App, and is running.")],
  ["saved", notice("good", "That is saved, and in use.")],
  ["nothing", notice("warn", "Set-up is not finished yet.")],
  ["late", notice("warn", "Legion has its App already. If you have just created a second one, delete that on GitHub.")],
]);

interface Checklist {
  standing: Standing;
  token: string;
  done: string | null;
  /** Where the settings are saved. */
  file: string;
  hasReplicas: boolean;
}

export const checklistPath = (repo?: string): string => (repo ? `/setup?${new URLSearchParams({ repo })}` : "/setup");

export function checklistPage({ standing, token, done, file, hasReplicas }: Checklist): SetupPage {
  const steps = stepsOf(standing);
  const left = stepsLeft(steps);
  const repo = standing.repository?.name;
  const next = steps.find(({ state }) => state === "todo")?.actions[0];

  function control(action: Action, primary = action === next): Content {
    const [label, look] = [firstLine(action.label), primary && "primary"];
    if ("post" in action)
      return html`<form method="post" action="${action.post}"><input type="hidden" name="token" value="${token}">
        <input type="hidden" name="repo" value="${repo}"><button class="${look}">${label}</button></form>`;
    return action.url.startsWith("/")
      ? html`<a class="button ${look}" href="${action.url}">${label}</a>`
      : html`<a class="button ${look}" href="${action.url}" target="_blank" rel="noreferrer">${label} (new tab)</a>`;
  }
  const rows = steps.map(({ name, state, says, actions }) => {
    const { tone, sign, word } = LOOKS[state];
    return html`<li class="${tone}"><span class="sign" aria-hidden="true">${sign}</span><div>
      <h2>${name} <small>${word}</small></h2>${says.map((line) => html`<p>${firstLine(line)}</p>`)}
      ${actions.length > 0 && html`<div class="row">${actions.map((action) => control(action))}</div>`}</div></li>`;
  });
  const top =
    left > 0
      ? [
          control({ label: "Look again", url: checklistPath(repo) }, !next),
          control({ label: "Lock this page", post: "/setup/lock" }),
        ]
      : control({ label: "Finish and lock this page", post: "/setup/finish" }, true);
  return {
    title: left > 0 ? `${count(left, "step is", "steps are")} left` : "Legion is set up",
    lead:
      left > 0
        ? "This is where the installation stands now. You can leave, or restart Legion, and come back to it."
        : html`Give an issue in <strong>${repo}</strong> the label <code>legion</code>.`,
    body: html`${NEWS.get(done ?? "")}<div class="row">${top}${steps[0]?.state === "done" && html`<a class="button" href="${standing.address}/">Open the dashboard</a>`}</div>
      ${repositoryChooser(standing)}<ol class="checklist">${rows}</ol>
      <p class="aside muted">What you enter here is kept in <code>${file}</code>, which only Legion's user can read. Keep a copy somewhere safe.
        ${hasReplicas && "After a change, give every other replica that file and restart it."} <code>legion setup</code> prints a new link to this page.</p>`,
  };
}

function repositoryChooser({ installed, repository }: Standing): Content {
  const options = installed.map((name) => html`<option ${name === repository?.name && "selected"}>${name}</option>`);
  return (
    installed.length > 1 &&
    html`<form class="row" action="/setup"><label for="repo">Repository</label><select id="repo" name="repo">${options}</select><button>Look at it</button></form>`
  );
}
