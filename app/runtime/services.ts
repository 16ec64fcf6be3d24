import type { EventEmitter } from "node:events";
import type { Logger } from "pino";
import type { Clock } from "../clock.ts";
import type { GitHubApp, RepoApi } from "../github/app.ts";
import { canWrite } from "../github/repository.ts";
import { githubTracker } from "../github/threads.ts";
import type { Settings } from "../settings.ts";
import type { Db } from "../store/schema.ts";
import type { IssueRef } from "../store/tasks.ts";
import type { Uptime } from "../store/uptime.ts";
import type { LinearWorkspace } from "../trackers/linear/workspace.ts";
import type { Person, Service, Tracker } from "../trackers/tracker.ts";
import type { DefaultBranches } from "./default-branch.ts";

/** What the App's parts share. */
export interface Services {
  settings: Settings;
  /** Where people reach the App, with no slash at its end. */
  appUrl(): string;
  clock: Clock;
  uptime: Uptime;
  log: Logger;
  db: Db;
  github: GitHubApp;
  linear: LinearWorkspace | undefined;
  defaultBranches: DefaultBranches;
  /** Rung with a task's id when its waiting job may have something to do. Only a hint: the store decides. */
  jobNews: EventEmitter;
  /** Has the reconciler look at these tasks. */
  wake(taskIds: number[]): Promise<void>;
}

export function linearOf({ linear }: Services): LinearWorkspace {
  if (!linear)
    throw new Error("A Linear ticket needs attention, but neither LINEAR_CLIENT_ID nor LINEAR_API_KEY is set.");
  return linear;
}

export function trackerFor(services: Services, api: RepoApi, { service, issue_ref }: IssueRef): Tracker {
  return service === "github" ? githubTracker(api, Number(issue_ref)) : linearOf(services).tracker(issue_ref);
}

/** The name of a person who may start, steer and approve work. Undefined for anyone else. */
export async function authorise(
  services: Services,
  { api, service, person }: { api: RepoApi; service: Service; person: Person | undefined },
): Promise<string | undefined> {
  if (service === "github") return (await canWrite(api, person)) ? person?.name : undefined;
  const user = person && (await linearOf(services).person(person.id));
  const approvers = services.settings.linear?.approvers.map((entry) => entry.toLowerCase()) ?? [];
  const listed = [user?.id, user?.email].some((name) => name && approvers.includes(name.toLowerCase()));
  return listed && !user?.bot ? user?.name : undefined;
}
