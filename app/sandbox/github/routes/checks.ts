import { z } from "zod";
import { read, write } from "../auth.ts";
import { addCheck, announceCheck, suiteFor } from "../checks.ts";
import { created, found, list, ok, paged, Refusal } from "../replies.ts";
import { input, limitedText, type RepoCall, repoRoute } from "../router.ts";
import { repoShape } from "../shapes/accounts.ts";
import { annotationShape, checkRunShape, checkSuiteShape } from "../shapes/checks.ts";
import { type App, type CheckRun, isoSeconds, latest, timestamp } from "../state.ts";
import { commitNamed } from "./commits.ts";

const Time = z.iso.datetime({ offset: true }).transform((text) => isoSeconds(Date.parse(text)));
const Annotation = z.object({
  path: z.string(),
  start_line: z.int(),
  end_line: z.int(),
  annotation_level: z.enum(["notice", "warning", "failure"]),
  message: limitedText(65_535),
  title: limitedText(255).optional(),
  raw_details: z.string().optional(),
});
const Button = z.object({ label: limitedText(20), description: limitedText(40), identifier: limitedText(20) });
const CheckUpdate = z
  .object({
    name: z.string().min(1),
    status: z.enum(["queued", "in_progress", "completed", "waiting", "requested", "pending"]),
    conclusion: z.enum([
      "success",
      "failure",
      "neutral",
      "cancelled",
      "skipped",
      "timed_out",
      "action_required",
      "stale",
    ]),
    external_id: z.string(),
    details_url: z.string(),
    started_at: Time,
    completed_at: Time,
    output: z.object({
      title: z.string(),
      summary: limitedText(65_535),
      text: limitedText(65_535).optional(),
      annotations: z.array(Annotation).max(50).default([]),
    }),
    actions: z.array(Button).max(3),
  })
  .partial();
type CheckUpdate = z.infer<typeof CheckUpdate>;

function appOf({ caller }: RepoCall): App {
  if (caller.kind !== "installation") throw new Refusal(403, "You must authenticate via a GitHub App.");
  return caller.app;
}

function checkOf({ repo, param }: RepoCall): CheckRun {
  return found(repo.checks.find(({ id }) => id === Number(param("check_run_id"))));
}

function ownCheck(call: RepoCall): CheckRun {
  const check = checkOf(call);
  if (check.suite.app !== appOf(call)) throw new Refusal(403, "This check run belongs to another GitHub App.");
  return check;
}

function updateFrom(call: RepoCall): CheckUpdate {
  const update = input(call, CheckUpdate);
  if (!update.conclusion && (update.status === "completed" || update.completed_at))
    throw new Refusal(422, 'Invalid request.\n\n"conclusion" wasn\'t supplied.');
  const reserved = update.conclusion === "stale" || ["waiting", "requested", "pending"].includes(update.status ?? "");
  if (reserved && appOf(call) !== call.hub.actions) throw new Refusal(422, "Only GitHub can set that state.");
  return update;
}

function apply({ hub }: RepoCall, check: CheckRun, update: CheckUpdate): void {
  check.name = update.name ?? check.name;
  check.externalId = update.external_id ?? check.externalId;
  check.detailsUrl = update.details_url ?? check.detailsUrl;
  check.startedAt = update.started_at ?? check.startedAt;
  if (update.output) {
    const { title, summary, text = check.output.text, annotations } = update.output;
    check.output = { title, summary, text };
    check.annotations.push(...annotations);
  }
  if (!update.conclusion && !update.status) return;
  check.status = update.conclusion ? "completed" : (update.status ?? check.status);
  check.conclusion = update.conclusion ?? null;
  check.completedAt = update.conclusion ? (update.completed_at ?? timestamp(hub)) : null;
}

function listChecks({ repo, url, query }: RepoCall, all: CheckRun[]) {
  const allows = (name: string, value: string | number) => [undefined, String(value)].includes(query(name));
  const checks = (query("filter") === "all" ? all : latest(all))
    .filter(
      ({ name, status, suite }) =>
        allows("check_name", name) && allows("status", status) && allows("app_id", suite.app.id),
    )
    .toReversed();
  return paged(url, checks, (page) => ({
    total_count: checks.length,
    check_runs: page.map((check) => checkRunShape(repo, check)),
  }));
}

export const checkRoutes = [
  repoRoute("POST /check-runs", write("checks"), (call) => {
    const { repo } = call;
    const app = appOf(call);
    const { name, head_sha } = input(call, z.object({ name: z.string(), head_sha: z.string().length(40) }));
    const update = updateFrom(call);
    const check = addCheck(repo, suiteFor(repo, app, commitNamed(repo, head_sha)), name);
    apply(call, check, update);
    announceCheck(repo, check, "created");
    if (check.conclusion) announceCheck(repo, check, "completed");
    return created(checkRunShape(repo, check));
  }),

  repoRoute("PATCH /check-runs/{check_run_id}", write("checks"), (call) => {
    const [check, update] = [ownCheck(call), updateFrom(call)];
    apply(call, check, update);
    if (update.conclusion) announceCheck(call.repo, check, "completed");
    return ok(checkRunShape(call.repo, check));
  }),

  repoRoute("GET /check-runs/{check_run_id}", read("checks"), (call) => ok(checkRunShape(call.repo, checkOf(call)))),

  repoRoute("GET /check-runs/{check_run_id}/annotations", read("checks"), (call) => {
    const check = checkOf(call);
    return list(call.url, check.annotations, (annotation) => annotationShape(call.repo, check, annotation));
  }),

  repoRoute("POST /check-runs/{check_run_id}/rerequest", write("checks"), (call) => {
    const check = call.caller.kind === "user" ? checkOf(call) : ownCheck(call);
    if (check.status !== "completed") throw new Refusal(422, "This check run is not rerequestable");
    // Only the app that made a check run hears that it is wanted again.
    if (check.suite.app === call.hub.app) announceCheck(call.repo, check, "rerequested", call.actor());
    return created({});
  }),

  repoRoute("GET /commits/{ref}/check-runs", read("checks"), (call) => {
    const sha = commitNamed(call.repo, call.param("ref"));
    return listChecks(
      call,
      call.repo.checks.filter((check) => check.suite.sha === sha),
    );
  }),

  repoRoute("GET /check-suites/{check_suite_id}/check-runs", read("checks"), (call) => {
    const suite = found(call.repo.suites.find(({ id }) => id === Number(call.param("check_suite_id"))));
    return listChecks(
      call,
      call.repo.checks.filter((check) => check.suite === suite),
    );
  }),

  repoRoute("GET /commits/{ref}/check-suites", read("checks"), ({ repo, url, param }) => {
    const sha = commitNamed(repo, param("ref"));
    const suites = repo.suites.filter((suite) => suite.sha === sha);
    return paged(url, suites, (page) => ({
      total_count: suites.length,
      check_suites: page.map((suite) => ({ ...checkSuiteShape(repo, suite), repository: repoShape(repo) })),
    }));
  }),
];
