import picomatch from "picomatch";
import { PARTIAL } from "./expression.ts";
import { Names, type Workflow } from "./file.ts";

/** What is known of the repository whose pull requests are in question. */
export interface PullSetting {
  base?: string;
  /** As `owner/name`. */
  repository?: string;
  /** The task's branch, or else what all of them start with. */
  branch?: string;
  branchPrefix?: string;
}

/** An event that starts a workflow for one of Legion's pull requests. */
export interface Trigger {
  event: string;
  github: Record<string, unknown>;
  /** Why some heads do not get it, apart from their paths. */
  doubt?: string;
  /** In the form of `checks.required`. */
  paths?: string[];
}

const REVIEW_EVENTS = ["pull_request_review", "deployment", "deployment_status"];

export function triggersOf({ on }: Workflow, setting: PullSetting): Trigger[] {
  const branch = setting.branch ?? `${setting.branchPrefix ?? "legion/"}1-task`;
  return Object.entries(on).flatMap(([event, filters]): Trigger[] => {
    const trigger = { event, github: contextOf(event, branch, setting), paths: pathsOf(filters) };
    if (REVIEW_EVENTS.includes(event)) return [{ ...trigger, doubt: `it runs on ${event}` }];
    if (event === "push") {
      const has = (key: string) => key in filters || `${key}-ignore` in filters;
      return (has("branches") || !has("tags")) && takesBranch(filters, branch) ? [trigger] : [];
    }
    if (event !== "pull_request" && event !== "pull_request_target") return [];
    if (setting.base !== undefined && !takesBranch(filters, setting.base)) return [];
    const types = Names.safeParse(filters.types).data ?? ["opened", "synchronize"];
    if (types.every((type) => type === "closed")) return [];
    const doubt = types.includes("synchronize") ? undefined : "it does not run again after a push";
    return [{ ...trigger, doubt }];
  });
}

/** An ordinary pull request by the App: from a branch of the repository itself, not a draft, and with no label. */
function contextOf(event: string, branch: string, { base, repository }: PullSetting): Record<string, unknown> {
  const full_name = repository ?? Symbol("repository");
  const owner = repository?.split("/")[0] ?? Symbol("owner");
  const baseRef = base ?? Symbol("base");
  const repo = { ...PARTIAL, full_name, fork: false, default_branch: baseRef, owner: { ...PARTIAL, login: owner } };
  const user = { ...PARTIAL, login: "legion[bot]", type: "Bot" };
  const common = { ...PARTIAL, event_name: event, repository: full_name, repository_owner: owner, actor: user.login };
  const absent = { pull_request: null, head_commit: null, label: null, schedule: null, inputs: null };
  const payload = { ...PARTIAL, ...absent, repository: repo, sender: user };
  if (event === "push") {
    const refs = { ref: `refs/heads/${branch}`, ref_name: branch, ref_type: "branch", head_ref: "", base_ref: "" };
    return { ...common, ...refs, event: { ...payload, head_commit: { ...PARTIAL, message: "A change" } } };
  }
  const sides = { head: { ...PARTIAL, ref: branch, repo }, base: { ...PARTIAL, ref: baseRef, repo } };
  const state = { title: "A change", state: "open", draft: false, merged: false, labels: [] };
  return {
    ...common,
    ...(event === "pull_request" && { ref: "refs/pull/1/merge", ref_name: "1/merge", ref_type: "branch" }),
    head_ref: branch,
    base_ref: baseRef,
    event: { ...payload, pull_request: { ...PARTIAL, ...sides, ...state, user } },
  };
}

function takesBranch(filters: Record<string, unknown>, branch: string): boolean {
  const fits = (pattern: string) => pattern !== "" && picomatch.isMatch(branch, globOf(pattern), { dot: true });
  if (Names.safeParse(filters["branches-ignore"]).data?.some(fits)) return false;
  // The last pattern that fits decides, and one that begins with `!` excludes.
  const last = (Names.safeParse(filters.branches).data ?? ["**"]).findLast((name) => fits(name.replace(/^!/, "")));
  return last !== undefined && !last.startsWith("!");
}

/** In Actions `?` and `+` repeat what stands before them, and `**` crosses folders even within a name. */
function globOf(pattern: string): string {
  return pattern
    .replace(/(\[[^\]]*\]|[^*/!])([?+])/g, "$2($1)")
    .replace(/(^!?|\/)\*\*(?=[^/])/g, "$1**/*")
    .replace(/([^/!*])\*\*$/, "$1*{,/**}");
}

/** Where the two notations differ, the result covers fewer paths: a check that does not start must not be awaited. */
function pathsOf(filters: Record<string, unknown>): string[] | undefined {
  const ignored = Names.safeParse(filters["paths-ignore"]).data?.filter((pattern) => !pattern.startsWith("!"));
  const given = Names.safeParse(filters.paths).data ?? ignored?.map((pattern) => `!${pattern}`);
  const globs = given?.filter(Boolean).map(globOf) ?? [];
  // In the config, `src/*` would take in the folders under `src` too.
  const isShallow = (glob: string) =>
    /^[^!*][^*]*\/\*$/.test(glob) && !globs.some((other) => other !== glob && other.startsWith(glob.slice(0, -1)));
  return globs.length > 0 ? [...globs, ...globs.filter(isShallow).map((glob) => `!${glob}/*`)] : undefined;
}
