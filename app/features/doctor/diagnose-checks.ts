import type { Config } from "../../engine/config.ts";
import type { BranchRules } from "../../engine/snapshot.ts";
import { code } from "../../text/inert.ts";
import { configuredChecks, countsAs, isLegionCheck, judgeChecks, named, type Requirement } from "../checks/required.ts";
import type { Check } from "../checks/types.ts";
import { PYTHON_CHECKS } from "../checks/workflows/jobs.ts";
import { canReport } from "../checks/workflows/names.ts";
import type { PullSetting } from "../checks/workflows/triggers.ts";
import type { Link } from "../onboarding/pull-text.ts";
import { CALLER_PATH } from "../onboarding/workflows.ts";
import { type Finding, findingsOn, orElse } from "./finding.ts";

const ACTIONS = { slug: "github-actions", id: 15368 };

export interface CheckFacts {
  /** What reported on the latest pull requests. */
  checks: Check[];
  /** The default branch's workflows that are not disabled, by path. */
  workflows: Record<string, string>;
  pull: PullSetting;
  /** Opens Legion's own workflow for Python's checks, where the repository lacks it. */
  addPythonChecks?: Link;
}

const { ok, warning, failure } = findingsOn("Checks");

export function diagnoseChecks(config: Config, facts: CheckFacts): Finding[] {
  const required = configuredChecks(config);
  if (required.length === 0)
    return [warning("The config requires no check by name.", "Add your jobs' names to `checks.required`.")];
  const seen = judgeChecks(required, facts.checks).absent.length === 0;
  return orElse(
    required.map((one) => diagnoseRequired(one, facts)),
    ok(`${seen ? "Recent pull requests have" : "The workflows give every pull request"} ${named(required)}.`),
  );
}

/** The workflows tell what will report. Past pull requests speak for other CI, and for names that only a run gives. */
function diagnoseRequired(required: Requirement, facts: CheckFacts): Finding | undefined {
  const { checks, workflows, pull } = facts;
  const { name, paths } = required;
  const { absent, foreign } = judgeChecks([required], checks);
  const { app, user } = foreign.find((check) => countsAs(name, check.name))?.by ?? {};
  if (app || user) {
    const entry = code(`{ name: ${name}, ${app ? `app: ${app}` : `user: ${user}`} }`);
    const says = `${code(name)} is reported by ${code(app ?? user ?? "")}, whose word does not count for it.`;
    return failure(says, `If that is your CI, write ${entry} in \`checks.required\`.`);
  }
  const seen = absent.length === 0;
  // With no workflow of its own, a repository that gets the check gets it from its organisation's.
  const fromElsewhere = seen && Object.keys(workflows).every((path) => path === CALLER_PATH);
  const reach = required.app === ACTIONS.slug && !fromElsewhere ? canReport(required, workflows, pull) : "unknown";
  const correct =
    checks.length > 0 && !seen
      ? `set \`checks.required\` to what does report: ${named(checks)}`
      : "correct `checks.required`";
  const is = `${code(name)} is required, and`;
  if (reach === "never")
    return failure(
      `${is} can never report: no enabled workflow has such a job for Legion's pull requests.`,
      `Add such a job on \`pull_request\`, or ${correct}.`,
      PYTHON_CHECKS.includes(name) ? facts.addPythonChecks : undefined,
    );
  if (reach === "skipped")
    return failure(
      `${is} can never pass: its job is skipped on Legion's pull requests.`,
      `Change its \`if\`, or ${correct}.`,
    );
  if (reach === "sometimes" && !paths)
    return warning(
      `${is} its job does not run on every pull request.`,
      "Give its entry the workflow's `paths`, or have the job always run.",
    );
  if (seen || reach !== "unknown") return undefined;
  if (checks.length === 0)
    return warning(
      `${is} Legion could not tell whether it reports: no check has reported on a recent pull request.`,
      "Check that CI runs on `pull_request`, open any pull request, and ask again.",
    );
  // A check that is scoped to some paths may rightly have had nothing to do.
  return (paths ? warning : failure)(
    `${is} has not reported on recent pull requests.`,
    `Add such a job, or ${correct}.`,
  );
}

/** The branch's required checks that nothing reports, and those that only another CI could, with no sign of one. */
export function unreported(rules: BranchRules, { checks, workflows, pull }: CheckFacts) {
  const ofOthers = rules.checks.filter(({ name }) => !isLegionCheck(name)).map((rule) => ({ ...rule, exact: true }));
  const { absent } = judgeChecks(ofOthers, checks);
  const missing = absent.filter((rule) => {
    const reach = !rule.appId || rule.appId === ACTIONS.id ? canReport(rule, workflows, pull) : "unknown";
    return reach === "never" || reach === "unknown";
  });
  const isSure = (rule: Requirement) =>
    checks.length > 0 || (rule.appId === ACTIONS.id && canReport(rule, workflows, pull) === "never");
  return { silent: missing.filter(isSure), doubtful: missing.filter((rule) => !isSure(rule)) };
}
