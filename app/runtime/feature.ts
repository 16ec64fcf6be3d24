import type { JWTPayload } from "jose";
import type { Assignment } from "../../action/protocol/assignment.ts";
import type { Claim, Claimed, FileChange } from "../../action/protocol/messages.ts";
import type { Suite } from "../../action/protocol/proof.ts";
import type { Evidence, SubTask } from "../../action/protocol/results.ts";
import type { Config } from "../engine/config.ts";
import type { EffectKind } from "../engine/effects.ts";
import type { Entry } from "../engine/ledger.ts";
import type { Run } from "../engine/run.ts";
import type { Facets } from "../engine/snapshot.ts";
import type { Policy } from "../engine/step.ts";
import type { RepoApi } from "../github/app.ts";
import type { Settings } from "../settings.ts";
import type { RepositoryRef } from "../store/repositories.ts";
import type { StoredRun } from "../store/runs.ts";
import type { Db } from "../store/schema.ts";
import type { Task, TaskState } from "../store/tasks.ts";
import type { Background } from "../trackers/background.ts";
import type { Comment, Issue, Person, StateNames, Tracker } from "../trackers/tracker.ts";
import type { CliCommand } from "./cli-command.ts";
import type { Route } from "./http.ts";
import type { InboxEvent, Origin, Signal, Start } from "./inbox/signal.ts";
import type { Services } from "./services.ts";
import type { Handlers, Readers, Visit, World } from "./visit/context.ts";

/** A command as it was given. */
export interface Given {
  origin: Origin;
  comment: Comment;
  /** The latest task there, open or not. */
  task: Task | undefined;
  name: string;
  argument: string;
  by: string;
}

export interface Command {
  name: string;
  /** What must follow the name, and what may. */
  needs?: string[];
  options?: string[];
  /** It is taken without what it needs too, and its `answer` asks for that. */
  evenBare?: boolean;
  help: string;
  /** Gives the reply, if it has one at once. `handToTask` hands the command to the task's steps. */
  run(services: Services, given: Given): Promise<string | undefined>;
  /** The reply once the task has acted on it. Without one, the command gets a reaction. */
  answer?(command: Entry<"command">, given: { task: Task; ledger: Entry[]; standing: string }): string | undefined;
  /** In these states it is not told that the task has ended. */
  evenIf?: TaskState[];
  /** Someone who may start work, and not approve it, may give it too. */
  forStarters?(argument: string): boolean;
  /** It counts only on a line of its own: "approve once CI is green" must not approve. */
  alone?: boolean;
  /** It must not lose to a merge, even when its webhook is late. */
  objects?: boolean;
  /** It is about a repository, so a ticket that could go to several cannot take it. */
  needsRepository?: boolean;
}

/** A place where issues live. Its feature's name is the `service` of its tasks. */
export interface TrackerService {
  open(services: Services, api: RepoApi, ref: string): Tracker;
  /** Undefined for anyone who may not direct Legion, and who is then told `notAllowed`. */
  identify(
    services: Services,
    api: RepoApi,
    person: Person,
  ): Promise<{ name: string; mayApprove: boolean } | undefined>;
  notAllowed: string;
  /** Without it, agents take everyone there for an outsider, and get no links or images. */
  background?(services: Services, api: RepoApi, ref: string): Background;
  /** The branch that the config gives the ticket's work, if it gives one. */
  baseFor?(visit: Visit, config: Config): Promise<string | undefined>;
  /** The repository of a ticket, which lives outside any. Undefined if it has none. */
  locate?(services: Services, ticket: { issueId: string; task: Task | undefined }): Promise<Origin | undefined>;
  /** Asks which of several it is, and keeps the start until then. */
  askRepository?(services: Services, origin: Origin, start: Start): Promise<void>;
  started?(services: Services, origin: Origin): Promise<void>;
  /** Just before a merge, takes in the objections that are not comments. */
  lastLook?(visit: Visit, ledger: Entry[]): Promise<void>;
  statusNames?(config: Config): StateNames;
}

/** All that a feature brings. Its `Policy` decides, and the rest does the I/O. */
export interface Feature extends Policy {
  commands?: Command[];
  /** Its subcommands of `legion`. Their code lies in its `cli/` folder, and is imported when one is called. */
  cli?: CliCommand[];
  readers?(visit: Visit, world: World): Partial<Readers<Facets>>;
  /** Those of its facets that come from the store, and so are read again for each decision. */
  fromStore?: (keyof Facets)[];
  effects?: Partial<Handlers<EffectKind>>;
  tracker?: TrackerService;

  /** Its part of the operator's settings. */
  settings?(env: Record<string, string | undefined>): Partial<Settings>;
  start?(services: Services): Promise<void>;
  routes?(services: Services): Record<string, Route>;
  polls?(services: Services): { name: string; seconds: number; job(): Promise<void> }[];

  /** What a GitHub webhook that the runtime has no use for means to it. */
  onWebhook?(given: { id: string; event: string; payload: unknown; now: number }): InboxEvent[];
  /** `task` is the latest of the signal's subject. Returns true if nothing else is to be done about it. */
  onSignal?(services: Services, signal: Signal, task: Task | undefined): Promise<boolean>;
  /** `installed` is undefined when GitHub would not list the repositories. */
  onSweep?(services: Services, installed: RepositoryRef[] | undefined): Promise<void>;
  /** Takes a command that is on its way to a task, if it gives a reply. */
  onCommand?(services: Services, given: Given & { task: Task }): Promise<string | undefined>;
  /** Takes the claim of a job that belongs to no task. */
  onClaim?(services: Services, claim: Claim & { oidcToken: string; claims: JWTPayload }): Promise<Claimed | undefined>;
  /** The secrets that its config names, which a local run takes from the environment. */
  secretsIn?(config: Config): string[];
  /** More for any run's assignment, read when a job takes the run and outside the store's transaction. */
  beforeAssign?(services: Services, given: { api: RepoApi; task: Task; run: StoredRun }): Promise<Partial<Assignment>>;
  /** Takes files out of a worker's change, for a person to commit. `previous` reads a file as it was before. */
  setAside?(changes: FileChange[], previous: (path: string) => Promise<string | undefined>): Promise<Run["forPerson"]>;
  /** Its say in what a visit observes: an open issue as its tracker has it, and then the whole. */
  onIssue?(visit: Visit, issue: Issue): Promise<Issue>;
  onWorld?(visit: Visit, world: World): Promise<World>;
  /** Both are called in the transaction that starts or ends the run. Nothing is added to a judge's assignment. */
  onAssign?(services: Services, assignment: Assignment, run: StoredRun): Promise<void>;
  onResult?(db: Db, given: { repo_id: number; task_id: number; result: unknown; now: number }): Promise<void>;
  afterVisit?(visit: Visit): Promise<void>;
  /** Undoes what a replica that had lost the task may have written late. */
  repair?(visit: Visit, ledger: Entry[]): Promise<void>;

  /** The checks that it reports on this author's pull requests, which are then never neutral. `config` may be broken. */
  judges?(pull: { author: string; isMember: boolean }, config: Config | undefined): string[];

  /** Its last word on the text of a pull request. */
  pullBody?(visit: Visit, pull: { title: string; body: string; issueKey: string }): string | undefined;
  /** For the doctor: a few of the repository's tests, as this feature would run them. */
  sampleTests?(
    paths: string[],
    config: Config,
  ): { suites: Suite[]; found: number; timeout_minutes: number } | undefined;
  /** For the dashboard: a task's parts, each after those that it waits for, and what a run has shown. */
  subTasks?(ledger: Entry[]): (SubTask & { issue?: { ref: string; issueKey: string } })[];
  exhibits?(run: Run): (Evidence & { standing: "met" | "failed" | "unproven"; why: string })[];
}

declare module "./services.ts" {
  interface Services {
    features: readonly Feature[];
  }
}
