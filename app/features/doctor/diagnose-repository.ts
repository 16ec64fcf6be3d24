import { z } from "zod";
import type { Config } from "../../engine/config.ts";
import type { BranchRules, Repository } from "../../engine/snapshot.ts";
import { castingProblem, splitEntry } from "../../engine/stages.ts";
import type { Policies } from "../../engine/step.ts";
import type { LoadedConfig } from "../../runtime/default-branch.ts";
import { code, inertLine } from "../../text/inert.ts";
import { count } from "../../text/words.ts";
import { named } from "../checks/required.ts";
import { mergeMethod } from "../landing/branch-rules.ts";
import { type Grants, lacking, namedPermissions } from "./diagnose-app.ts";
import { type CheckFacts, diagnoseChecks, unreported } from "./diagnose-checks.ts";
import { diagnoseWorkflow, type WorkflowFacts } from "./diagnose-workflow.ts";
import { type Finding, findingsOn, orElse } from "./finding.ts";

interface RepositoryFacts extends CheckFacts {
  repo: Repository;
  /** What the installation has accepted of the App's permissions. */
  granted: Grants;
  workflow: WorkflowFacts;
  config: LoadedConfig;
  rules: BranchRules;
  features: Policies;
}

export function diagnoseInstallation({ asked, granted }: { asked: Grants; granted: Grants }): Finding[] {
  const pending = lacking(granted).filter((permission) => !permission.optional && !lacking(asked).includes(permission));
  if (pending.length === 0) return [];
  const says = `The installation has not accepted ${namedPermissions(pending)}.`;
  return [findingsOn("Permissions").failure(says, "Accept the request in the account's settings, under GitHub Apps.")];
}

export function diagnoseRepository(facts: RepositoryFacts): Finding[] {
  const loaded = facts.config;
  const ofChecks = (config: Config) => (hasStep(config, "checks") ? diagnoseChecks(config, facts) : [NO_CI]);
  return [
    ...diagnoseWorkflow(facts.workflow),
    ...diagnoseConfig(loaded, facts),
    ...(loaded.ok
      ? [...diagnoseConfinement(loaded.config), ...ofChecks(loaded.config), ...diagnoseRules(loaded.config, facts)]
      : []),
  ];
}

function diagnoseConfig(loaded: LoadedConfig, { granted, features }: RepositoryFacts): Finding[] {
  const { ok, failure } = findingsOn("Config");
  const remedy = "Correct it on the default branch. `legion config check` tries a change.";
  if (!loaded.ok)
    return loaded.errors.map(({ line, message }) =>
      failure(`${code(`${loaded.path}:${line}`)}: ${inertLine(message)}`, remedy),
    );
  const problem = castingProblem(loaded.config, features);
  if (problem) return [failure(`No task could finish. ${problem}`, remedy)];
  if (loaded.config.approvals.allowed?.some((name) => name.includes("/")) && !granted.members) {
    const says = "`approvals.allowed` names a team, whose members the App cannot see.";
    return [failure(says, "Grant the App the organisation permission Members (read), or list logins.")];
  }
  return [ok(loaded.path ? `${code(loaded.path)} is valid.` : "There is no config, so the defaults apply.")];
}

function diagnoseConfinement({ confinement }: Config): Finding[] {
  const { ok, warning } = findingsOn("Confinement");
  if (!confinement) {
    const says = "Agents are not confined: they can reach any host, the runner's files and its Docker socket.";
    return [warning(says, "Add the line `confinement: {}` to the config. It needs a Linux runner.")];
  }
  if (!confinement.docker) return [ok("The config confines every agent, and all of a change's code.")];
  const says = "`confinement.docker` lets an agent become root on the runner, read the model keys and reach any host.";
  return [warning(says, "Start containers in `setup` instead, and remove that key.")];
}

const hasStep = (config: Config, step: string) => config.pipeline.some((entry) => splitEntry(entry).name === step);

const NO_CI = findingsOn("Checks").warning(
  "No CI gates a merge.",
  "Add `checks` to `pipeline`, and your jobs' names to `checks.required`.",
);

/** The key goes with its feature, which a build may lack. */
const hasChosenAuthors = (config: object) =>
  z.object({ verify: z.object({ authors: z.array(z.string()).min(1) }) }).safeParse(config).success;

function diagnoseRules(config: Config, facts: RepositoryFacts): Finding[] {
  const { repo, rules, granted } = facts;
  const { ok, warning, failure } = findingsOn("Branch rules");
  const { silent, doubtful } = unreported(rules, facts);
  const switchedOff = rules.checks.filter(
    ({ name }) =>
      name === "legion/config" ||
      (name === "legion/ready" && !config.checks.ready_check) ||
      (name === "legion/verify" && !hasChosenAuthors(config)) ||
      (name === "legion/review" && !hasStep(config, "review")),
  );
  const reviews = rules.codeOwners ? "a code owner's review" : count(rules.approvals, "approving review");
  const method = config.merge.method;
  return orElse(
    [
      !rules.mergeQueue &&
        !mergeMethod(config, repo, rules) &&
        failure(
          method
            ? `\`merge.method\` is ${code(method)}, which the branch does not allow.`
            : "No merge method is allowed.",
          "Allow it in the repository's settings and rules, or change `merge.method`.",
        ),
      silent.length > 0 &&
        failure(
          `The branch requires ${named(silent)}, which nothing reports.`,
          "Correct the name in the branch's rules.",
        ),
      doubtful.length > 0 &&
        warning(
          `The branch requires ${named(doubtful)}, and neither a workflow nor a recent pull request shows what reports that.`,
          "Correct the name in the branch's rules, or open any pull request and ask again.",
        ),
      switchedOff.length > 0 &&
        failure(
          `The branch requires ${named(switchedOff)}, which Legion does not report on every pull request.`,
          "Take it out of the branch's rules.",
        ),
      rules.mergeQueue &&
        !granted.merge_queues &&
        failure(
          "The branch has a merge queue, which the App cannot see.",
          "Grant it Merge queues (read), with the event `merge_group`.",
        ),
      (rules.approvals > 0 || rules.codeOwners) &&
        warning(
          `The branch requires ${reviews}, which \`/legion approve\` cannot give.`,
          "Approve with a GitHub review, which counts for both.",
        ),
      rules.resolvedThreads &&
        warning("The branch requires resolved threads.", "Resolve any that the review leaves open before you approve."),
    ],
    ok(`No rule that Legion can read keeps it from merging into ${code(repo.defaultBranch)}.`),
  );
}
