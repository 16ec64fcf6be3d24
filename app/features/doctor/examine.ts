import { posix } from "node:path";
import { federated } from "../../../action/protocol/accounts.ts";
import { START_LABEL } from "../../engine/labels.ts";
import { messageOf } from "../../errors.ts";
import type { RepoApi } from "../../github/app.ts";
import { statusOf, unless } from "../../github/errors.ts";
import { listFolder, readFile, readRules } from "../../github/repository.ts";
import type { Services } from "../../runtime/services.ts";
import { code } from "../../text/inert.ts";
import { Lockout } from "../../trackers/linear/lockout.ts";
import { isWorkflowPath } from "../checks/workflows/file.ts";
import { callerWorkflow } from "../onboarding/caller-workflow.ts";
import { findSetUpPull } from "../onboarding/pull.ts";
import { editLink, newFileLink } from "../onboarding/pull-text.ts";
import { recentChecks } from "../onboarding/survey.ts";
import { CALLER_PATH, CHECKS_PATH, pythonChecksWorkflow } from "../onboarding/workflows.ts";
import { diagnoseApp, diagnoseCredentials, diagnoseLinear, type Grants, type LinearFacts } from "./diagnose-app.ts";
import { diagnoseInstallation, diagnoseRepository } from "./diagnose-repository.ts";
import { type Finding, findingsOn } from "./finding.ts";

// Gathers the facts. What they mean is decided in the `diagnose-` files.

export type Examined = Pick<Services, "settings" | "github" | "defaultBranches" | "features">;

const DELIVERIES = 30;

export interface AboutApp {
  name: string;
  url: string;
  settingsUrl: string;
  hookUrl?: string;
  /** The id of the latest delivery. */
  lastDelivery?: string;
}

/** `asked` is what the App asks of its installations, and is unset when GitHub would not say who the App is. */
export async function examineApp({
  settings,
  github,
}: Examined): Promise<{ findings: Finding[]; asked?: Grants; about?: AboutApp }> {
  const { apps } = (await github.asApp()).rest;
  try {
    const app = (await apps.getAuthenticated()).data;
    const hook = (await unless([404], apps.getWebhookConfigForApp()))?.data;
    const deliveries = (await unless([404], apps.listWebhookDeliveries({ per_page: DELIVERIES })))?.data ?? [];
    const asked = app?.permissions ?? {};
    const findings = diagnoseApp({
      name: app?.slug ?? "",
      permissions: asked,
      events: app?.events ?? [],
      hook: hook && { url: hook.url ?? "", contentType: hook.content_type ?? "json" },
      deliveries: deliveries.map(({ status_code }) => status_code),
      publicUrl: settings.publicUrl,
      canSignIn: Boolean(settings.github.clientId && settings.github.clientSecret),
    });
    const owner = app && "login" in app.owner && app.owner.type === "Organization" && app.owner.login;
    const about = {
      name: app?.slug ?? "",
      url: app?.html_url ?? "",
      settingsUrl: `${settings.github.webUrl}${owner ? `/organizations/${owner}` : ""}/settings/apps/${app?.slug}`,
      hookUrl: hook?.url,
      lastDelivery: deliveries[0]?.id.toString(),
    };
    return { findings, asked, about };
  } catch (error) {
    return { findings: [diagnoseCredentials({ status: statusOf(error), message: messageOf(error) })] };
  }
}

export async function examineRepository(examined: Examined, api: RepoApi, asked: Grants): Promise<Finding[]> {
  const { settings, github, defaultBranches, features } = examined;
  const findings: Finding[] = [];
  try {
    const granted = (await (await github.asApp()).rest.apps.getRepoInstallation(api.repo)).data.permissions;
    findings.push(...diagnoseInstallation({ asked, granted }));
    defaultBranches.forget(api.id);
    const repo = await defaultBranches.read(api);
    const [files, config, pulls, rules] = await Promise.all([
      readWorkflows(api, repo.sha),
      defaultBranches.config(api, repo.sha),
      recentChecks(api),
      readRules(api, repo.defaultBranch),
    ]);
    const { text, state } = files.find(({ path }) => path === CALLER_PATH) ?? {};
    const { addPythonChecks, ...links } = await linksFor(examined, api, { branch: repo.defaultBranch, files });
    const { providers, agents = {} } = config.ok ? config.config : {};
    const keyless = federated(providers).length > 0 || Object.values(agents).some((agent) => agent.keyless);
    const workflow = { text, state, keyless, publicUrl: settings.publicUrl, source: settings.source, ...links };
    const enabled = files.filter((file) => !file.state?.startsWith("disabled"));
    const ci = {
      addPythonChecks,
      checks: pulls.flatMap((pull) => pull.checks),
      workflows: Object.fromEntries(enabled.map((file) => [file.path, file.text])),
      pull: { base: repo.defaultBranch, repository: `${api.repo.owner}/${api.repo.repo}` },
    };
    return [...findings, ...diagnoseRepository({ repo, granted, workflow, config, rules, features, ...ci })];
  } catch (error) {
    const remedy = "Mend any permission named above, give the default branch a commit if it has none, and ask again.";
    return [...findings, findingsOn("Repository").failure(`It cannot be read: ${code(messageOf(error))}`, remedy)];
  }
}

/** Where a person can add or correct what the App may not write. A merged set-up pull request's links lead nowhere. */
async function linksFor({ settings }: Examined, api: RepoApi, given: { branch: string; files: { path: string }[] }) {
  const { publicUrl: appUrl, source, github } = settings;
  const place = { repoUrl: `${github.webUrl}/${api.repo.owner}/${api.repo.repo}`, branch: given.branch };
  const has = (wanted: string) => given.files.some(({ path }) => path === wanted);
  const pull = has(CALLER_PATH) ? undefined : await findSetUpPull(api);
  if (pull?.state === "open") return { proposed: { label: "Open the pull request", url: pull.html_url } };
  const offer = (path: string, text: string | undefined) =>
    text && !has(path) ? newFileLink(place, { path, text }) : undefined;
  return {
    edit: editLink(place, CALLER_PATH),
    add: offer(CALLER_PATH, appUrl && source && callerWorkflow({ appUrl, worker: source })),
    addPythonChecks: offer(CHECKS_PATH, source && pythonChecksWorkflow(source)),
  };
}

async function readWorkflows(api: RepoApi, sha: string) {
  const files = [];
  for (const path of (await listFolder(api, ".github/workflows", sha)).filter(isWorkflowPath)) {
    const known = await unless(
      [404],
      api.octokit.rest.actions.getWorkflow({ ...api.repo, workflow_id: posix.basename(path) }),
    );
    files.push({ path, text: (await readFile(api, path, sha)) ?? "", state: known?.data.state });
  }
  return files;
}

type WithLinear = Pick<Services, "settings" | "linear" | "clock">;

/** Without `installed`, other repositories, teams and people go unnamed, as they must in a comment. */
export async function examineLinear(given: WithLinear, installed?: string[]): Promise<Finding[]> {
  return diagnoseLinear(await linearFacts(given, installed), { inPublic: !installed });
}

export async function linearFacts(
  { settings, linear, clock }: WithLinear,
  installed?: string[],
): Promise<LinearFacts | undefined> {
  if (!linear || !settings.linear) return undefined;
  const { repositories, approvers, starters = [] } = settings.linear;
  const isInstalled = (name: string) => installed?.some((one) => one.toLowerCase() === name.toLowerCase()) ?? true;
  const targets = new Set(Object.values(repositories).flatMap((names) => names.split("|")));
  const facts = { uninstalled: [...targets].filter((name) => !isInstalled(name)), approvers: approvers.length };
  try {
    await linear.changes({ since: clock.now(), label: START_LABEL, tickets: [], blocked: [] });
    const [teamKeys, people] = await Promise.all([linear.teamKeys(), linear.strangers([...approvers, ...starters])]);
    const routed = Object.keys(repositories).flatMap((rule) => (/^\w+$/.test(rule) ? rule.toUpperCase() : []));
    const teams = routed.filter((key) => !teamKeys.some((known) => known.toUpperCase() === key));
    const real = approvers.filter((entry) => !people.includes(entry));
    return { ...facts, approvers: real.length, unknown: { teams, people, teamKeys } };
  } catch (error) {
    return error instanceof Lockout ? { ...facts, lockout: error } : { ...facts, error: messageOf(error) };
  }
}

/** A probe would only repeat what is known to be wrong with these. */
export function canProbe(findings: Finding[]): boolean {
  return !findings.some(({ level, topic }) => level === "failure" && ["Workflow", "Repository"].includes(topic));
}
