import type { Config } from "../../engine/config.ts";
import type { Effect, EffectKind } from "../../engine/effects.ts";
import type { Fact, ThreadName } from "../../engine/ledger.ts";
import type { Snapshot } from "../../engine/snapshot.ts";
import type { RepoApi } from "../../github/app.ts";
import { githubThread } from "../../github/threads.ts";
import type { Lease } from "../../store/leases.ts";
import { record } from "../../store/ledger.ts";
import { searchText, type Task } from "../../store/tasks.ts";
import type { Thread, Tracker } from "../../trackers/tracker.ts";
import type { Services } from "../services.ts";

/** One visit to one task. */
export interface Visit extends Services {
  lease: Lease;
  task: Task;
  api: RepoApi;
  tracker: Tracker;
}

/** As much of a visit as there is when GitHub cannot be reached. */
export type Held = Omit<Visit, "api" | "tracker">;

export function threadOf({ tracker, api, task }: Visit, name: ThreadName, options?: { urgent?: boolean }): Thread {
  return name === "pull" && task.pull_number ? githubThread(api, task.pull_number, options) : tracker;
}

export function recordFact({ lease, clock }: Visit, key: string, fact: Fact): Promise<void> {
  return lease.write((trx) => record(trx, { taskId: lease.taskId, key, fact, now: clock.now() }));
}

/** Changes the task both in the store and in this visit. */
export async function updateTask(visit: Held, changes: Partial<Omit<Task, "id">>): Promise<void> {
  const { view, ...columns } = changes;
  const merged = { ...visit.task.view, ...view };
  if (view && searchText(merged) !== visit.task.search) columns.search = searchText(merged);
  await visit.lease.update({ ...columns, ...(view && { view: JSON.stringify(merged) }) });
  Object.assign(visit.task, columns, { view: merged });
}

/** What the decision that asked for an effect was made on. */
export interface Basis {
  snapshot: Snapshot;
  config: Config;
}

export interface Handler<Kind extends EffectKind> {
  /** Returns what to record under the effect's key, or nothing if the effect may be asked for again. */
  send(visit: Visit, effect: Effect<Kind>, basis: Basis): Promise<Fact | undefined>;
  /** For what must not happen twice: looks for an earlier `send` whose answer was lost. */
  find?(visit: Visit, effect: Effect<Kind>): Promise<Fact | undefined>;
  /** It changes the branch or the pull request, which must then be read again. */
  movesBranch?: boolean;
  /** Whether a pause holds it back. By default, it does whatever moves the branch. */
  advances?(effect: Effect<Kind>): boolean;
}

export type Handlers<Kinds extends EffectKind> = { [Kind in Kinds]: Handler<Kind> };

/** The functions that fetch some facets. */
export type Readers<Facets> = {
  [Name in keyof Facets]: Facets[Name] extends (...args: infer Args) => infer Value
    ? (...args: Args) => Promise<Value>
    : never;
};

/** The part of a snapshot that GitHub and the tracker hold. */
export type World = Pick<Snapshot, "issue" | "repo" | "head" | "pull" | "facets"> & {
  /** Whether the repository's settings and rules are read for it, rather than remembered. */
  afresh: boolean;
};
