import { posix } from "node:path";
import { START_LABEL } from "../../engine/labels.ts";
import { messageOf } from "../../errors.ts";
import type { RepoApi } from "../../github/app.ts";
import { statusOf, unless } from "../../github/errors.ts";
import { listFolder, readFile, readRules } from "../../github/repository.ts";
import type { Services } from "../../runtime/services.ts";
import { code } from "../../text/inert.ts";
import { Lockout } from "../../trackers/linear/lockout.ts";
import { isWorkflowPath } from "../checks/workflows/file.ts";
import { recentChecks } from "../onboarding/survey.ts";
import { CALLER_PATH } from "../onboarding/workflows.ts";
import { diagnoseApp, diagnoseCredentials, diagnoseLinear, type Grants } from "./diagnose-app.ts";
import { diagnoseInstallation, diagnoseRepository } from "./diagnose-repository.ts";
import { type Finding, findingsOn } from "./finding.ts";

// Gathers the facts. What they mean is decided in the `diagnose-` files.

export type Examined = Pick<Services, "settings" | "github" | "defaultBranches" | "features">;

const DELIVERIES = 30;

/** `asked` is what the App asks of its installations, and is unset when GitHub would not say who the App is. */
export async function examineApp({ settings, github }: Examined): Promise<{ findings: Finding[]; asked?: Grants }> {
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
    return { findings, asked };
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
    const workflow = { text, state, publicUrl: settings.publicUrl, source: settings.source };
    const enabled = files.filter((file) => !file.state?.startsWith("disabled"));
    const ci = {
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

/** Without `installed`, other repositories go unnamed, as they must in a comment. */
export async function examineLinear(
  { settings, linear, clock }: Pick<Services, "settings" | "linear" | "clock">,
  installed?: string[],
): Promise<Finding[]> {
  if (!linear || !settings.linear) return diagnoseLinear(undefined);
  const watch = { since: clock.now(), label: START_LABEL, tickets: [], blocked: [] };
  const trouble = await linear.changes(watch).then(
    () => ({}),
    (error) => (error instanceof Lockout ? { lockout: error } : { error: messageOf(error) }),
  );
  const isInstalled = (name: string) => installed?.some((one) => one.toLowerCase() === name.toLowerCase()) ?? true;
  const targets = new Set(Object.values(settings.linear.repositories).flatMap((names) => names.split("|")));
  const uninstalled = [...targets].filter((name) => !isInstalled(name));
  return diagnoseLinear({ ...trouble, uninstalled, approvers: settings.linear.approvers.length });
}

/** A probe would only repeat what is known to be wrong with these. */
export function canProbe(findings: Finding[]): boolean {
  return !findings.some(({ level, topic }) => level === "failure" && ["Workflow", "Repository"].includes(topic));
}
