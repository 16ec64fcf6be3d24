import { z } from "zod";
import { canWrite, latest, latestStatuses, type Pull, type Repo, type Rule, type User } from "../state.ts";
import { codeOwners } from "./code-owners.ts";
import { baseTip, testMerge } from "./compare.ts";

const PullRequestRule = z.looseObject({
  required_approving_review_count: z.int().default(0),
  require_code_owner_review: z.boolean().default(false),
  require_last_push_approval: z.boolean().default(false),
  dismiss_stale_reviews_on_push: z.boolean().default(false),
  required_review_thread_resolution: z.boolean().default(false),
  allowed_merge_methods: z.array(z.string()).default(["merge", "squash", "rebase"]),
});

const StatusChecksRule = z.looseObject({
  required_status_checks: z.array(z.object({ context: z.string(), integration_id: z.int().optional() })).default([]),
  strict_required_status_checks_policy: z.boolean().default(false),
});

const PASSING = ["success", "neutral", "skipped"];
const WORST_FIRST = ["failed", "pending", "passed"] as const;

/** The rule with every parameter that GitHub would list. */
export function withDefaults({ type, parameters }: Rule): Rule {
  if (type === "pull_request") return { type, parameters: PullRequestRule.parse(parameters ?? {}) };
  if (type === "required_status_checks") return { type, parameters: StatusChecksRule.parse(parameters ?? {}) };
  return { type, parameters };
}

export function rulesOn(repo: Repo, branch: string, type: string): Rule[] {
  if (branch !== repo.settings.default_branch) return [];
  return [...repo.rules, ...repo.hiddenRules].filter((rule) => rule.type === type);
}

/** Admins may push past the rule, so that a story can still move a protected branch. Nobody may merge past one. */
export function mustUsePull(repo: Repo, branch: string, actor: User): boolean {
  return actor.permission !== "admin" && rulesOn(repo, branch, "pull_request").length > 0;
}

export function pullRequestRules(repo: Repo, pull: Pull) {
  return rulesOn(repo, pull.base.ref, "pull_request").map((rule) => PullRequestRule.parse(rule.parameters));
}

function statusChecksRules(repo: Repo, pull: Pull) {
  return rulesOn(repo, pull.base.ref, "required_status_checks").map((rule) => StatusChecksRule.parse(rule.parameters));
}

/** The writers whose last word on the pull request is `state`. */
function standing(pull: Pull, state: "APPROVED" | "CHANGES_REQUESTED"): User[] {
  const verdicts = pull.reviews.filter((review) => review.state !== "COMMENTED" && review.state !== "PENDING");
  const last = new Map(verdicts.map((review) => [review.user, review.state]));
  return [...last.keys()].filter((user) => last.get(user) === state && (canWrite(user) || user.type === "Bot"));
}

function missingReviews(repo: Repo, pull: Pull): string[] {
  const approvers = standing(pull, "APPROVED");
  return pullRequestRules(repo, pull).flatMap((rule) => {
    const count = rule.required_approving_review_count;
    const unapproved = (rule.require_code_owner_review ? codeOwners(repo, pull) : []).filter(
      (owners) => !owners.some((owner) => approvers.includes(owner)),
    );
    const owners = [...new Set(unapproved.flat().map((owner) => owner.login))];
    const reviews = count === 1 ? "1 approving review is" : `${count} approving reviews are`;
    return [
      ...(approvers.length < count ? [`At least ${reviews} required by reviewers with write access.`] : []),
      ...(owners.length > 0 ? [`Waiting on code owner review from ${owners.join(", ")}.`] : []),
    ];
  });
}

export function reviewDecision(repo: Repo, pull: Pull): "APPROVED" | "CHANGES_REQUESTED" | "REVIEW_REQUIRED" | null {
  const rules = pullRequestRules(repo, pull);
  if (rules.length === 0) return null;
  if (standing(pull, "CHANGES_REQUESTED").length > 0) return "CHANGES_REQUESTED";
  if (missingReviews(repo, pull).length > 0) return "REVIEW_REQUIRED";
  return standing(pull, "APPROVED").length > 0 ? "APPROVED" : null;
}

type State = "passed" | "failed" | "pending";

function stateOf(conclusion: string | null): State {
  if (conclusion === null || conclusion === "pending") return "pending";
  return PASSING.includes(conclusion) ? "passed" : "failed";
}

function results(repo: Repo, sha: string): { name: string; app?: number; state: State }[] {
  const checks = latest(repo.checks.filter((check) => check.suite.sha === sha));
  const newest = new Map(checks.map((check) => [`${check.suite.app.id} ${check.name}`, check]));
  const appOf = (user: User) => [repo.hub.app, repo.hub.actions].find(({ bot }) => bot === user)?.id;
  return [
    ...Array.from(newest.values(), ({ name, suite, conclusion }) => ({
      name,
      app: suite.app.id,
      state: stateOf(conclusion),
    })),
    ...latestStatuses(repo, sha).map(({ context, state, creator }) => ({
      name: context,
      app: appOf(creator),
      state: stateOf(state),
    })),
  ];
}

/** How each check that the base requires stands on a commit. */
export function requiredResults(repo: Repo, pull: Pull, sha: string): { name: string; state: State | "absent" }[] {
  const required = statusChecksRules(repo, pull).flatMap((rule) => rule.required_status_checks);
  return required.map(({ context: name, integration_id: app }) => {
    const named = results(repo, sha).filter((result) => result.name === name && (!app || result.app === app));
    const worst = WORST_FIRST.find((state) => named.some((result) => result.state === state));
    return { name, state: worst ?? "absent" };
  });
}

function missingChecks(repo: Repo, pull: Pull): string[] {
  return requiredResults(repo, pull, pull.head.sha)
    .filter(({ state }) => state !== "passed")
    .map(
      ({ name, state }) =>
        `Required status check "${name}" ${state === "absent" ? "is expected" : "has not succeeded"}.`,
    );
}

/** What the branch's own record shows of classic protection. */
export function classicChecks(repo: Repo, branch: string) {
  const rules = rulesOn(repo, branch, "required_status_checks").filter((rule) => repo.hiddenRules.includes(rule));
  const checks = rules
    .flatMap((rule) => StatusChecksRule.parse(rule.parameters).required_status_checks)
    .map(({ context, integration_id }) => ({ context, app_id: integration_id ?? null }));
  const enforcement_level = checks.length > 0 ? "everyone" : "off";
  return { enforcement_level, contexts: checks.map(({ context }) => context), checks };
}

function isBehind(repo: Repo, pull: Pull): boolean {
  const strict = statusChecksRules(repo, pull).some((rule) => rule.strict_required_status_checks_policy);
  return strict && !repo.git.isAncestor(baseTip(repo, pull), pull.head.sha);
}

/** Why the base's rules forbid the merge. */
export function violations(repo: Repo, pull: Pull): string[] {
  const mustResolve = pullRequestRules(repo, pull).some((rule) => rule.required_review_thread_resolution);
  const unresolved = pull.comments.some((comment) => !comment.replyTo && !comment.resolved);
  return [
    ...missingReviews(repo, pull),
    ...(reviewDecision(repo, pull) === "CHANGES_REQUESTED" ? ["A reviewer with write access requested changes."] : []),
    ...(mustResolve && unresolved ? ["A conversation must be resolved before this pull request can be merged."] : []),
    ...missingChecks(repo, pull),
    ...(isBehind(repo, pull) ? ["The head branch is not up to date with the base branch."] : []),
  ];
}

export function mergeState(repo: Repo, pull: Pull): string {
  if (!testMerge(repo, pull)) return "dirty";
  if (pull.draft) return "draft";
  if (isBehind(repo, pull)) return "behind";
  if (violations(repo, pull).length > 0) return "blocked";
  return results(repo, pull.head.sha).every(({ state }) => state === "passed") ? "clean" : "unstable";
}
