import { isOperators, type Switch } from "../../store/switches.ts";
import { type Content, type Html, html } from "../html.ts";
import { type Frame, layout, section } from "./layout.ts";
import { ago, badge, facts, type Status } from "./words.ts";

interface Target {
  scope: string;
  name: string;
  current: Switch | undefined;
  /** A wider switch holds it already, so a pause would add nothing. */
  heldAbove?: boolean;
}

const mayResume = ({ isOperator }: Frame["viewer"], current: Switch | undefined) => isOperator || !isOperators(current);

/** Killing loses work, so it takes a second press. */
export function switchButtons({ viewer, path }: Frame, { scope, name, current, heldAbove }: Target): Html {
  const button = (state: string, label: string, style = "") =>
    html`<button name="state" value="${state}" class="${style}" aria-label="${label} ${name}">${label}</button>`;
  const kill = html`<details id="kill-${scope}" class="confirm"><summary class="button danger" aria-label="Kill… ${name}">Kill…</summary>
    <div class="card"><p>This cancels the running workers of ${name}, and what they have not handed in is lost.</p>
    ${button("killed", "Yes, kill", "danger solid")}</div></details>`;
  const loosen = mayResume(viewer, current) && button("on", "Resume", "primary");
  return html`<form class="row" method="post" action="/controls">
    <input type="hidden" name="token" value="${viewer.formToken}">
    <input type="hidden" name="scope" value="${scope}">
    <input type="hidden" name="next" value="${path}">
    ${current && html`<input type="hidden" name="seen" value="${current.state}">`}
    ${current ? loosen : !heldAbove && button("paused", "Pause")}${current?.state !== "killed" && kill}</form>`;
}

function stateOf(current: Switch | undefined): Status {
  if (!current) return { tone: "good", label: "On" };
  return current.state === "killed" ? { tone: "bad", label: "Killed" } : { tone: "warn", label: "Paused" };
}

export function controlsPage(frame: Frame): Html {
  const { viewer, switches, now } = frame;
  const row = ({ scope, name, refusal }: { scope: string; name: string; refusal: Content }) => {
    const current = switches.get(scope);
    const note = current
      ? html`Set by ${current.set_by}, ${ago(current.at, now)}`
      : switches.has("all") && "Held with all of Legion";
    return html`<li><div><p class="row"><strong>${name}</strong>${badge(stateOf(current ?? switches.get("all")))}</p>${facts(note, !mayResume(viewer, current) && "Only Legion's operator can resume")}</div>
      ${refusal ? html`<span class="muted">${refusal}</span>` : switchButtons(frame, { scope, name, current })}</li>`;
  };
  const repos = [...viewer.repos.values()].map(({ id, fullName, canWrite }) =>
    row({ scope: `repo:${id}`, name: fullName, refusal: !canWrite && "Needs write access" }),
  );
  const all = row({ scope: "all", name: "All of Legion", refusal: !viewer.isOperator && "For operators only" });
  const parts = [
    html`<div><h1>Controls</h1><p class="muted"><strong>Pause</strong> lets running workers finish, and begins nothing new.
      <strong>Kill</strong> cancels them as well. Both last until someone resumes.</p></div>`,
    section("everything", { title: "Every repository" }, html`<ul class="card rows">${all}</ul>`),
    section(
      "repositories",
      { title: "Your repositories", aside: html`<a href="/auth/sign-in?next=/controls">Look for new ones</a>` },
      repos.length > 0 ? html`<ul class="card rows">${repos}</ul>` : html`<p class="card empty">There are none.</p>`,
    ),
  ];
  return layout(frame, { title: "Controls", tab: "Controls", parts });
}
