import { checkRunShape, checkSuiteShape } from "./shapes/checks.ts";
import { type App, type CheckRun, type CheckSuite, type Repo, timestamp } from "./state.ts";
import { emit } from "./webhooks.ts";

export function addSuite(repo: Repo, app: App, sha: string): CheckSuite {
  const suite = { id: repo.hub.nextId(), app, sha, createdAt: timestamp(repo.hub) };
  repo.suites.push(suite);
  return suite;
}

/** An app's check runs on one commit share a suite; each workflow run has its own. */
export function suiteFor(repo: Repo, app: App, sha: string): CheckSuite {
  const isShared = (suite: CheckSuite) => !repo.runs.some((run) => run.suite === suite);
  return (
    repo.suites.find((suite) => suite.app === app && suite.sha === sha && isShared(suite)) ?? addSuite(repo, app, sha)
  );
}

export function addCheck(repo: Repo, suite: CheckSuite, name: string): CheckRun {
  const check: CheckRun = {
    id: repo.hub.nextId(),
    suite,
    name,
    status: "queued",
    conclusion: null,
    externalId: "",
    detailsUrl: null,
    startedAt: timestamp(repo.hub),
    completedAt: null,
    output: { title: null, summary: null, text: null },
    annotations: [],
  };
  repo.checks.push(check);
  return check;
}

export function announceCheck(
  repo: Repo,
  check: CheckRun,
  action: "created" | "completed" | "rerequested",
  sender = check.suite.app.bot,
): void {
  const check_suite = checkSuiteShape(repo, check.suite);
  emit(repo, "check_run", sender, { action, check_run: { ...checkRunShape(repo, check), check_suite } });
  if (action === "completed" && check_suite.status === "completed")
    emit(repo, "check_suite", sender, { action, check_suite });
  if (action === "completed") repo.hub.advanceQueue(repo);
}
