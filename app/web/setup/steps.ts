import { PROVIDER_KEYS } from "../../../action/protocol/providers.ts";
import { canProbe } from "../../features/doctor/examine.ts";
import { type Finding, hasFailure } from "../../features/doctor/finding.ts";
import { WEBHOOK_PATH } from "../../features/onboarding/permissions.ts";
import { PRIVATE_SOURCE } from "../../features/onboarding/source.ts";
import { code, inertLine } from "../../text/inert.ts";
import { listed, listedUpTo } from "../../text/words.ts";
import { CALLBACK_PATH } from "../auth/routes.ts";
import { PRIVATE_APP } from "./address.ts";
import type { Standing } from "./standing.ts";

/** A link, or a button that posts to `post`. */
export type Action = { label: string; url: string } | { label: string; post: string };

export interface Step {
  name: string;
  /** `later` waits for an earlier step, and `off` is not needed. */
  state: "done" | "todo" | "later" | "off";
  /** Markdown. */
  says: string[];
  actions: Action[];
}

export const stepsLeft = (steps: Step[]): number => steps.filter(({ state }) => /todo|later/.test(state)).length;

/** What is done and what is left, from the facts alone. */
export function stepsOf(standing: Standing): Step[] {
  return [address, app, installation, webhooks, repository, probe, linear].map((step) => step(standing));
}

const later = (name: string, says: string): Step => ({ name, state: "later", says: [says], actions: [] });
const doneIf = (done: boolean) => (done ? "done" : "todo");
const on = (findings: Finding[], ...topics: string[]) => findings.filter(({ topic }) => topics.includes(topic));
const VARIABLE = /\b[A-Z]+_[A-Z_]+\b/;

/** With `mendedHere`, a remedy in the environment is left out, as the step's own button or form does that. */
function troubles(findings: Finding[], { mendedHere = false } = {}): string[] {
  return findings.flatMap((finding) => {
    if (finding.level === "ok") return [];
    const remedy = mendedHere && VARIABLE.test(finding.remedy) ? "" : finding.remedy;
    return `${finding.level === "warning" ? "Note: " : ""}${finding.says} ${remedy}`;
  });
}

function linksOf(findings: Finding[]): Action[] {
  const links = findings.flatMap((finding) => ("link" in finding && finding.link) || []);
  return [...new Map(links.map((link) => [link.url, link])).values()];
}

/** A runner has reached Legion at its present address, and found nothing wrong. */
function isProved({ repository, moved }: Standing): boolean {
  const { probe, hasMerged = false } = repository ?? {};
  return probe ? probe !== "running" && !hasFailure(probe) : hasMerged && !moved;
}

/** GitHub's word on its latest delivery counts only if that went to this Legion. */
function webhookArrived(standing: Standing): boolean {
  const { app, findings, doubt, moved } = standing;
  if (!app?.lastDelivery || app.lastDelivery === moved?.lastDelivery) return false;
  if (hasFailure(on(findings, "Webhooks"))) return false;
  return app.hookUrl === standing.address + WEBHOOK_PATH ? !doubt?.misleading : isProved(standing);
}

function address(standing: Standing): Step {
  const { address, doubt, moved, source, app, linear } = standing;
  // Some networks do not let a machine reach its own public address.
  const works = !doubt || (webhookArrived(standing) && app?.hookUrl === address + WEBHOOK_PATH);
  const says = [
    works ? `${code(address)} leads to this server.` : `${code(address)}: ${inertLine(doubt.message)}`,
    source
      ? `Workflows call Legion's source at ${code(source)}.`
      : "Legion's source is not set, so no repository gets a set-up pull request.",
  ];
  const actions = [{ label: "Change the address, source or operators", url: "/setup/address" }];
  if (moved && app) {
    says.push(
      `**Only you can change the App's callback URL.** Nobody can sign in to the dashboard unless it is ${code(address + CALLBACK_PATH)}.`,
      ...(linear ? ["Change the callback and the webhook in Linear's settings too."] : []),
    );
    actions.push({ label: "Open the App's settings", url: app.settingsUrl });
  }
  return { name: "Address", state: doneIf(works), says, actions };
}

function app({ app, findings }: Standing): Step {
  const own = on(findings, "Credentials", "Permissions");
  const known = app ? [`GitHub knows Legion as ${code(app.name)}. ${PRIVATE_APP}`] : [];
  return {
    name: "GitHub App",
    state: doneIf(!hasFailure(own)),
    says: [...known, ...troubles(own, { mendedHere: true })],
    actions: [{ label: "Change the credentials", url: "/setup/app" }],
  };
}

function installation({ app, installed }: Standing): Step {
  const name = "Installation";
  if (!app) return later(name, "Which repositories Legion works on.");
  const url = `${app.url}/installations/new`;
  if (installed.length > 0) {
    const says = [`It is installed on ${listedUpTo(5, installed.map(code))}.`];
    return { name, state: "done", says, actions: [{ label: "Choose repositories", url }] };
  }
  const says = [
    "Each repository that you choose gets a pull request with a config that fits it. Nothing changes until you merge that.",
    "GitHub shows no installation yet. If you have asked for one, an owner of the organisation must approve it.",
  ];
  return { name, state: "todo", says, actions: [{ label: "Install on GitHub", url }] };
}

function webhooks(standing: Standing): Step {
  const name = "Webhooks";
  const { app, findings, installed } = standing;
  if (!app || installed.length === 0) return later(name, "GitHub sends one when you install the App.");
  if (webhookArrived(standing)) return { name, state: "done", says: ["GitHub's latest webhook arrived."], actions: [] };
  return {
    name,
    state: "todo",
    says: ["Legion has no sign that webhooks arrive.", ...troubles(on(findings, "Webhooks"), { mendedHere: true })],
    actions: [{ label: "Point the webhook here and send it again", post: "/setup/webhook" }],
  };
}

function repository(standing: Standing): Step {
  const name = "Workflow and config";
  if (!standing.repository) return later(name, "They come in a pull request, for you to merge.");
  const { findings } = standing.repository;
  const workflow = on(findings, "Workflow");
  // Until the workflow is there, the rest is a config that is still to be merged.
  const shown = hasFailure(workflow) ? workflow : findings;
  // A workflow that names another address or source may be right all the same, which only a run can show.
  const doubtful = workflow.some(({ level }) => level === "warning") && !isProved(standing);
  const state = doneIf(!hasFailure(findings) && !doubtful);
  const well = state === "done" ? [`${code(standing.repository.name)} has both.`] : [];
  return { name, state, says: [...well, ...troubles(shown)], actions: linksOf(shown) };
}

function probe(standing: Standing): Step {
  const name = "Model keys and a probe run";
  const { repository, webUrl } = standing;
  const keys = `Add two of ${listed([PROVIDER_KEYS.anthropic, PROVIDER_KEYS.openai, PROVIDER_KEYS.google].map(code))} as Actions secrets, or ${code(PROVIDER_KEYS.openrouter)} alone. The proposed config says how to do with one vendor's key.`;
  if (!repository || !canProbe(repository.findings)) return later(name, keys);
  const { probe } = repository;
  if (probe === "running")
    return { name, state: "todo", says: ["The probe run is under way. Look again in a minute."], actions: [] };
  const start = { label: probe ? "Start another probe run" : "Start a probe run", post: "/setup/probe" };
  if (isProved(standing)) {
    const well = probe ? "A runner reached Legion, and found nothing that stops a task." : "A task has merged here.";
    return { name, state: "done", says: [well, ...troubles(probe ?? [])], actions: [start] };
  }
  const purpose =
    "A probe run then tries the workflow, each key, the config's `setup` and the tests. It starts no agent.";
  return {
    name,
    state: "todo",
    says: probe ? troubles(probe) : [`${keys} ${purpose}`, PRIVATE_SOURCE],
    actions: [{ label: "Add the keys", url: `${webUrl}/${repository.name}/settings/secrets/actions` }, start],
  };
}

function linear({ app, linear }: Standing): Step {
  const name = "Linear";
  const form = { label: linear ? "Change Linear's settings" : "Connect Linear", url: "/setup/linear" };
  if (!app) return { name, state: "off", says: ["It is looked at once GitHub answers."], actions: [] };
  if (!linear) return { name, state: "off", says: ["Legion can take work from Linear tickets too."], actions: [form] };
  const { problems, lockout, installUrl } = linear;
  const says = [...(lockout ? [`${lockout} A workspace admin approves it in Linear.`] : []), ...problems].map(
    inertLine,
  );
  if (says.length === 0) {
    const well = "Linear is connected. Give a ticket the label `legion` to start work.";
    return { name, state: "done", says: [well], actions: [form] };
  }
  const install = installUrl ? [{ label: "Install in Linear", url: installUrl }] : [];
  return { name, state: "todo", says, actions: [...install, form] };
}
