import type { Clock } from "../../clock.ts";
import type { Runner } from "../runner/runner.ts";

export interface GitHubOptions {
  /** An empty folder for the git repositories. */
  dir: string;
  clock: Clock;
  runner: Runner;
  /** No request counts against the rate limit. */
  unlimited?: boolean;
}

export interface RepositoryOptions {
  /** `owner/name`. */
  fullName: string;
  /** The first commit's files, or a git repository whose HEAD is copied with its history. */
  from: { files: Record<string, string> } | { gitDir: string };
  defaultBranch?: string;
  mergeMethods?: ("merge" | "squash" | "rebase")[];
  /** Ruleset rules on the default branch, as `GET /rules/branches/{branch}` lists them. They are enforced. */
  rules?: { type: string; parameters?: Record<string, unknown> }[];
  /** Like classic protection: enforced, and not listed. */
  hiddenRules?: { type: string; parameters?: Record<string, unknown> }[];
  /** Also run CI on each push to the default branch. */
  ciOnPush?: boolean;
  /** Reported as private, and hidden from API callers with no token. */
  private?: boolean;
}

export interface SandboxRepository {
  id: number;
  fullName: string;
  defaultBranch: string;
  /** Smart HTTP. Anyone may fetch; a push needs a writer's token as the password. */
  gitUrl: string;
  gitDir: string;
}

/** One API request and its answer. */
export interface Exchange {
  /** `app` for the App and its installation, else the user's login. */
  caller: string;
  method: string;
  /** With its query string. */
  url: string;
  /** As in GitHub's description, such as `PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge`. */
  route: string;
  body: unknown;
  status: number;
  reply: unknown;
}

export type PendingRequest = Omit<Exchange, "status" | "reply">;

/** What to do to a request. `after` carries it out first, as when a write goes through and its answer is lost. */
export interface Fault {
  when: "before" | "after";
  answer: { status: number; body?: unknown; headers?: Record<string, string> } | "drop";
}

export interface Delivery {
  id: string;
  event: string;
  payload: Record<string, unknown>;
  /** The App's answer, once there is one; 0 when it could not be reached. */
  status?: number;
}

export interface SandboxGitHub {
  apiUrl: string;
  oidcIssuer: string;
  /** The App, installed on every repository. Its bot's login is `${slug}[bot]`. */
  app: { id: number; slug: string; privateKey: string; webhookSecret: string };
  /** `admin`, `writer` and `reader` are users of those names. `ci` acts as GitHub Actions. */
  tokens: { admin: string; writer: string; reader: string; ci: string };
  /** Returns the new user's token. */
  addUser(user: { login: string; permission: "admin" | "write" | "read" | "none"; bot?: boolean }): string;
  createRepository(options: RepositoryOptions): Promise<SandboxRepository>;
  /** Uploads a file as the comment box does, and gives the address to put in a text. */
  attach(bytes: Buffer): string;
  deliverTo(webhookUrl: string): void;

  /** Requests by the App, as GitHub would count them. */
  requests: { reads: number; writes: number };
  /** Each of these returns a function that undoes it. */
  onExchange(listener: (exchange: Exchange) => void): () => void;
  /** The hook runs, and is awaited, before each API request. */
  intercept(hook: (request: PendingRequest) => Fault | undefined | Promise<Fault | undefined>): () => void;
  /** A delivery that the filter refuses is listed in `deliveries` but not sent. */
  filterDeliveries(filter: (delivery: Delivery) => boolean): () => void;
  deliveries: Delivery[];
  redeliver(delivery: Delivery): Promise<void>;
  expireInstallationTokens(): void;
  /** From now on it lacks what Enterprise Server 3.19 lacks: run details, issue relations and `merge-async`. */
  actAsEnterpriseServer(): void;
  /** Signs any claims as the issuer, to try the App's checks. */
  signOidcToken(claims: Record<string, unknown>): Promise<string>;
  /** What is under way: webhooks being delivered, and jobs that the runner has not ended. */
  activity(): { deliveries: number; jobs: number };
  stop(): Promise<void>;
}
