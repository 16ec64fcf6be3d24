import { collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { SECOND } from "../clock.ts";
import { ACTIVE_STATUSES } from "../engine/run.ts";
import type { Answered } from "../runtime/http.ts";
import type { Services } from "../runtime/services.ts";
import { LIVE_STATES } from "../store/jobs.ts";
import { toTask, verdictShown } from "../store/tasks.ts";

type Counts = { label: string; value: unknown }[];

/** Every label's values come from a fixed list, so no repository, person or step is named. */
export function createMetrics({ db, clock }: Services) {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const value = db.fn.countAll().as("value");

  const gauge = (name: string, help: string, read: () => Promise<unknown>) =>
    new Gauge({
      name,
      help,
      registers,
      async collect() {
        this.set(Number((await read()) ?? 0));
      },
    });
  const gaugeBy = (
    name: string,
    help: string,
    by: { label: string; all: readonly string[]; read(): Promise<Counts> },
  ) =>
    new Gauge({
      name,
      help,
      registers,
      labelNames: [by.label],
      async collect() {
        const rows = await by.read();
        for (const label of by.all) {
          const total = rows.reduce((sum, row) => sum + (row.label === label ? Number(row.value) : 0), 0);
          this.labels(label).set(total);
        }
      },
    });
  const one = (query: { executeTakeFirst(): Promise<{ value: unknown } | undefined> }) => async () =>
    (await query.executeTakeFirst())?.value;
  const overdue = (query: Parameters<typeof one>[0]) => async () =>
    Math.max(0, clock.now() - Number((await one(query)()) ?? clock.now())) / SECOND;

  const tasks = db.selectFrom("tasks");
  const open = tasks.where("state", "=", "open");
  const runs = db.selectFrom("runs");
  const unread = db.selectFrom("inbox").where("due_at", "is not", null);
  gaugeBy("legion_tasks", "Tasks, by state", {
    label: "state",
    all: ["open", "merged", "finished", "cancelled"],
    read: () => tasks.select(["state as label", value]).groupBy("state").execute(),
  });
  gaugeBy("legion_tasks_waiting", "Open tasks that wait for a person, by what they need", {
    label: "needs",
    all: ["issue-approval", "pull-approval", "person"],
    read: async () =>
      (await open.selectAll().execute()).map((row) => ({
        label: verdictShown(toTask(row).view)?.needs ?? "",
        value: 1,
      })),
  });
  gaugeBy("legion_runs", "Runs, by status", {
    label: "status",
    all: [...ACTIVE_STATUSES, "succeeded", "failed", "escalated", "cancelled"],
    read: () => runs.select(["status as label", value]).groupBy("status").execute(),
  });
  gaugeBy("legion_jobs", "Actions jobs that hold a worker, by state", {
    label: "state",
    all: LIVE_STATES,
    read: () => db.selectFrom("jobs").select(["state as label", value]).groupBy("state").execute(),
  });
  const failing = open.select(value).where("failures", ">", 0);
  const firstDue = tasks.select(db.fn.min("wake_at").as("value"));
  const oldestUnread = unread.select(db.fn.min("received_at").as("value"));
  gauge("legion_tasks_failing", "Open tasks whose last visit failed", one(failing));
  gauge("legion_task_lag_seconds", "How long the most overdue task has waited for its visit", overdue(firstDue));
  gauge("legion_inbox_events", "Events that are stored and not yet acted on", one(unread.select(value)));
  gauge("legion_inbox_lag_seconds", "The age of the oldest such event", overdue(oldestUnread));
  gauge("legion_outbox_effects", "Writes that are not yet confirmed", one(db.selectFrom("outbox").select(value)));
  gauge(
    "legion_spend_dollars",
    "What the runs still kept have cost",
    one(runs.select(db.fn.sum("cost_usd").as("value"))),
  );

  const requests = new Histogram({
    name: "legion_http_request_seconds",
    help: "Time until a request's answer begins",
    labelNames: ["route", "status"],
    buckets: [0.005, 0.025, 0.1, 0.5, 2, 10],
    registers,
  });
  return {
    observe: ({ route, status, ms }: Answered) => requests.observe({ route, status }, ms / SECOND),
    read: async () => new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } }),
  };
}

export type Metrics = ReturnType<typeof createMetrics>;
