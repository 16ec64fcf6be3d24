export interface JobEnd {
  conclusion: "success" | "failure" | "cancelled" | "skipped";
  /** It passed its time limit, which GitHub reports as `cancelled`, whatever `conclusion` says. */
  timedOut?: boolean;
  log: string;
  annotations?: { path: string; line: number; title?: string; message: string }[];
}

/** A dispatched workflow run. */
export interface WorkerJob {
  runId: number;
  inputs: Record<string, string>;
  /** What GitHub gives a job: `GITHUB_*`, `ACTIONS_ID_TOKEN_REQUEST_*`, and a read-only `GITHUB_TOKEN`. */
  env: Record<string, string>;
  /** Aborted when the run is cancelled or the sandbox stops. */
  signal: AbortSignal;
}

/** One CI job, reported as the check run `name`. */
export interface CheckJob {
  name: string;
  event?: string;
  /** The bare repository, and the commit to check out of it: for a pull request, its test merge. */
  gitDir: string;
  sha: string;
  signal: AbortSignal;
}

/** What stands in for GitHub's runners. */
export interface Runner {
  work(job: WorkerJob): Promise<JobEnd>;
  /** The checks that start for each new head of a pull request. Empty when nothing reports checks. */
  checkNames(repo: string): string[];
  check(job: CheckJob): Promise<JobEnd>;
  /** The checks that one waits for. It is skipped unless they all succeed. */
  needs?(name: string): string[];
  /** Whether a push that changes these paths on a branch other than the default starts CI too. */
  startsOnPush?(paths: string[]): boolean;
}
