import type { Clock } from "../../clock.ts";
import type { Runner } from "../runner/runner.ts";
import type { Git } from "./git/git.ts";
import type { Webhooks } from "./webhooks.ts";

export type Permission = "none" | "read" | "write" | "admin";
export type Scope = "metadata" | "contents" | "issues" | "pull_requests" | "checks" | "actions" | "statuses";
export type Grants = Partial<
  Record<Scope | "members" | "merge_queues" | "administration" | "workflows", "read" | "write">
>;

export interface User {
  id: number;
  login: string;
  type: "User" | "Bot" | "Organization";
  /** The same on every repository. */
  permission: Permission;
}

export interface App {
  id: number;
  slug: string;
  name: string;
  bot: User;
  grants: Grants;
}

export type Caller =
  | { kind: "anonymous" }
  | { kind: "user"; user: User }
  | { kind: "app"; user: User }
  | { kind: "installation"; user: User; app: App; grants: Grants; expiresAt: number; repositories?: number[] };

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string;
}

export interface IssueEvent {
  id: number;
  event: string;
  actor: User;
  createdAt: string;
  commit?: string;
  details: Record<string, unknown>;
}

export interface Issue {
  id: number;
  number: number;
  title: string;
  body: string | null;
  user: User;
  state: "open" | "closed";
  stateReason: string | null;
  labels: Label[];
  events: IssueEvent[];
  parent?: Issue;
  blockedBy?: Issue[];
  /** Once it is transferred, its number here only redirects. */
  movedTo?: { repo: Repo; issue: Issue };
  /** Of its body. */
  lastEdit?: { at: string; by: User };
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  closedBy: User | null;
}

export interface Comment {
  id: number;
  issue: Issue;
  body: string;
  user: User;
  createdAt: string;
  updatedAt: string;
  reactions: { id: number; content: string; user: User; createdAt: string }[];
}

export interface Review {
  id: number;
  user: User;
  body: string;
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED" | "PENDING";
  commit: string;
  submittedAt: string;
}

export interface ReviewComment {
  id: number;
  review: Review;
  path: string;
  line: number;
  startLine: number | null;
  side: "LEFT" | "RIGHT";
  position: number;
  hunk: string;
  body: string;
  /** The first comment of the thread, when this is a reply. */
  replyTo?: number;
  resolved: boolean;
}

export interface AsyncMerge {
  status: "merged" | "enqueued" | "failed";
  details: { message: string; sha?: string };
}

export interface Pull {
  id: number;
  issue: Issue;
  head: { ref: string; sha: string };
  /** As on GitHub, `sha` is the base's tip when the head last moved, and may be stale. */
  base: { ref: string; sha: string };
  draft: boolean;
  /** Mergeability is unknown at the first look after a change. */
  looked: boolean;
  merge?: { sha: string; commits: string[]; by: User; at: string };
  /** Its entry in the merge queue. */
  queued?: { order: number; by: User; group?: { sha: string; ref: string; base: string } };
  /** By the request's uuid. */
  asyncMerges?: Record<string, AsyncMerge>;
  reviews: Review[];
  comments: ReviewComment[];
  requested: { user: User; asCodeOwner: boolean }[];
}

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: string;
  message: string;
  title?: string;
  raw_details?: string;
}

export interface CheckSuite {
  id: number;
  app: App;
  sha: string;
  createdAt: string;
}

export interface CheckRun {
  id: number;
  suite: CheckSuite;
  name: string;
  status: string;
  conclusion: string | null;
  externalId: string;
  detailsUrl: string | null;
  startedAt: string;
  completedAt: string | null;
  output: { title: string | null; summary: string | null; text: string | null };
  annotations: Annotation[];
}

export interface Status {
  id: number;
  sha: string;
  state: string;
  context: string;
  description: string | null;
  targetUrl: string | null;
  creator: User;
  createdAt: string;
}

export interface Workflow {
  id: number;
  path: string;
  name: string;
}

/** A job shares its id with its check run. */
export interface Job {
  check: CheckRun;
  attempt: number;
  abort: AbortController;
  log?: string;
}

export interface Run {
  id: number;
  number: number;
  workflow: Workflow;
  suite: CheckSuite;
  event: "pull_request" | "merge_group" | "push" | "workflow_dispatch";
  title: string;
  branch: string;
  /** What the jobs check out: for a pull request, its test merge. */
  checkout: string;
  actor: User;
  status: "pending" | "queued" | "in_progress" | "completed";
  conclusion: string | null;
  attempt: number;
  jobNames: string[];
  jobs: Job[];
  createdAt: string;
  updatedAt: string;
  dispatch?: { inputs: Record<string, string>; uses?: string; group?: string };
}

export interface Rule {
  type: string;
  parameters?: Record<string, unknown>;
}

export interface RepoSettings {
  default_branch: string;
  private: boolean;
  description: string | null;
  allow_merge_commit: boolean;
  allow_squash_merge: boolean;
  allow_rebase_merge: boolean;
  delete_branch_on_merge: boolean;
  squash_merge_commit_title: "PR_TITLE" | "COMMIT_OR_PR_TITLE";
  squash_merge_commit_message: "PR_BODY" | "COMMIT_MESSAGES" | "BLANK";
}

export interface Repo {
  hub: Hub;
  id: number;
  owner: User;
  name: string;
  fullName: string;
  createdAt: string;
  settings: RepoSettings;
  git: Git;
  /** Settles when the pushes under way have. API handlers are synchronous, so waiting for this orders ref updates. */
  pushes?: Promise<void>;
  rules: Rule[];
  hiddenRules: Rule[];
  ciOnPush: boolean;
  labels: Label[];
  issues: Issue[];
  /** By number. */
  pulls: Map<number, Pull>;
  comments: Comment[];
  suites: CheckSuite[];
  checks: CheckRun[];
  statuses: Status[];
  workflows: Workflow[];
  runs: Run[];
  /** Commits that GitHub would have signed. */
  signed: Set<string>;
}

/** Everything that the local GitHub knows. */
export interface Hub {
  url: string;
  clock: Clock;
  runner: Runner;
  createdAt: string;
  app: App;
  actions: App;
  installationId: number;
  /** From the App's registration by manifest until someone installs it. */
  awaitsInstallation?: boolean;
  /** By lower-case login. */
  users: Map<string, User>;
  tokens: Map<string, Caller>;
  /** By lower-case full name. */
  repos: Map<string, Repo>;
  webhooks: Webhooks;
  /** Files that people have attached, by id. */
  attachments: Map<string, Buffer>;
  /** Jobs that the runner has not ended. */
  working: Map<Job, Promise<void>>;
  /** What each running job's OIDC request token stands for. */
  oidcRequests: Map<string, Record<string, string>>;
  /** The installation's primary rate limit. */
  budget: { used: number; resetsAt: number };
  unlimited: boolean;
  /** It lacks what Enterprise Server 3.19 lacks. */
  enterprise?: boolean;
  stopped: boolean;
  nextId(): number;
  /** A check or a push moves the merge queue, which itself pushes and starts checks. */
  advanceQueue(repo: Repo): void;
  moveRef(repo: Repo, update: { ref: string; after: string | undefined; actor: User }): void;
}

/** GitHub's timestamps stop at the second. */
export function isoSeconds(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}

export function timestamp(hub: Hub): string {
  return isoSeconds(hub.clock.now());
}

export function canWrite(user: User): boolean {
  return user.permission === "write" || user.permission === "admin";
}

export function openPulls(repo: Repo): Pull[] {
  return [...repo.pulls.values()].filter((pull) => pull.issue.state === "open");
}

/** The newest run of each name within each suite. */
export function latest(checks: CheckRun[]): CheckRun[] {
  const newest = new Map(checks.map((check) => [`${check.suite.id} ${check.name}`, check]));
  return [...newest.values()].sort((a, b) => a.id - b.id);
}

export function latestStatuses(repo: Repo, sha: string): Status[] {
  const statuses = repo.statuses.filter((status) => status.sha === sha);
  return [...new Map(statuses.map((status) => [status.context.toLowerCase(), status])).values()];
}
