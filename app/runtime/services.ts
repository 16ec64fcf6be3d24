import type { EventEmitter } from "node:events";
import type { Logger } from "pino";
import type { Clock } from "../clock.ts";
import type { GitHubApp } from "../github/app.ts";
import type { Settings } from "../settings.ts";
import type { Db } from "../store/schema.ts";
import type { Uptime } from "../store/uptime.ts";
import type { DefaultBranches } from "./default-branch.ts";
import type { InboxEvent } from "./inbox/signal.ts";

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

  defaultBranches: DefaultBranches;
  /** Emits a task's id when its waiting job may have something to do. Only a hint: the store decides. */
  jobNews: EventEmitter;
  /** Has the reconciler look at these tasks. */
  wake(taskIds: number[]): Promise<void>;
  /** Stores an event, to be acted on afterwards. */
  post(event: InboxEvent): Promise<void>;
}
