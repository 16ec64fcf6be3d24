import { type RawBuilder, sql } from "kysely";
import { entries } from "../../engine/ledger.ts";
import { loadLedger } from "../../store/ledger.ts";
import { senderOf } from "../../store/outcomes.ts";
import type { Db } from "../../store/schema.ts";
import { PHASES, type Phase } from "../../store/tasks.ts";
import { hasFact, type Repos, readByIds, tasksIn } from "./tasks.ts";

export type Results = Awaited<ReturnType<typeof readResults>>;

/**
 * A goal is counted through its tasks, and a revert through what it undid. Both still cost money. Work on someone
 * else's pull request is not counted at all, and ends as `finished` unless it is stopped.
 */
export const KIND = sql<"merged" | "stopped" | "overhead" | "errand">`case
  when state = 'cancelled' and exists (select 1 from outcomes o where o.task_id = tasks.id and o.errand = 1) then 'errand'
  when tasks.id in (select parent_id from tasks where parent_id is not null) or ${hasFact("undoes")} then 'overhead'
  when state = 'cancelled' then 'stopped'
  when pull_number is null then 'overhead'
  else 'merged' end`;

const ONE_IF = (condition: RawBuilder<boolean>) => sql<number>`case when ${condition} then 1 else 0 end`;

/** What came of the tasks that ended since then. Each figure is given with how many tasks it is known for. */
export async function readResults(db: Db, repos: Repos, since: number) {
  const ended = tasksIn(db, repos).where("tasks.ended_at", ">=", since);
  // Tasks differ little in what caught them, so the store hands back few groups.
  const all = await ended
    .where("state", "in", ["merged", "cancelled"])
    .leftJoin("outcomes", (join) =>
      join.onRef("task_id", "=", "tasks.id").onRef("outcomes.ended_at", "=", "tasks.ended_at"),
    )
    .select(({ fn }) => [
      KIND.as("kind"),
      "catches",
      fn.max("tasks.id").as("latest"),
      fn.countAll().as("tasks"),
      fn.sum(ONE_IF(hasFact("reverted"))).as("reverted"),
      fn.count("corrected").as("known"),
      fn.sum("corrected").as("corrected"),
      fn.sum("usd").as("usd"),
      fn.sum("runner_minutes").as("minutes"),
      fn.count("agents_ms").as("timed"),
      ...PHASES.map((phase) => fn.sum(`${phase}_ms`).as(phase)),
    ])
    .groupBy(["kind", "catches"])
    .execute();
  const groups = all.filter(({ kind }) => kind !== "errand");
  const total = (field: keyof (typeof groups)[number], kind?: string) =>
    groups.reduce((sum, group) => sum + (!kind || group.kind === kind ? Number(group[field] ?? 0) : 0), 0);
  const merged = total("tasks", "merged");

  const took = sql<number>`tasks.ended_at - created_at`;
  const middle = ended.where("state", "=", "merged").where(KIND, "=", "merged").select(took.as("took")).orderBy("took");
  return {
    merged,
    stopped: total("tasks", "stopped"),
    reverted: total("reverted", "merged"),
    /** Of the merges, those whose history was still there to be summed up, and those whose time was split. */
    known: total("known", "merged"),
    timed: total("timed", "merged"),
    unknown: total("tasks") - total("known"),
    corrected: total("corrected", "merged"),
    usd: { all: total("usd"), stopped: total("usd", "stopped") },
    runnerMinutes: total("minutes"),
    medianMs: (
      await middle
        .limit(1)
        .offset(Math.floor(merged / 2))
        .executeTakeFirst()
    )?.took,
    spentMs: Object.fromEntries(PHASES.map((phase) => [phase, total(phase, "merged")])) as Record<Phase, number>,
    gates: await withLatest(db, repos, byGate(groups.filter(({ kind }) => kind !== "overhead"))),
  };
}

function byGate(groups: { kind: string; catches: string | null; tasks: unknown; latest: number }[]) {
  const gates = new Map<string, Record<"judged" | "caught" | "times" | "merged" | "latest", number>>();
  for (const { kind, catches, latest, ...group } of groups) {
    const tasks = Number(group.tasks);
    for (const [name, times] of JSON.parse(catches ?? "[]") as [string, number][]) {
      const gate = gates.get(name) ?? { judged: 0, caught: 0, times: 0, merged: 0, latest: 0 };
      gates.set(name, gate);
      gate.judged += tasks;
      if (times === 0) continue;
      gate.caught += tasks;
      gate.times += times * tasks;
      gate.merged += kind === "merged" ? tasks : 0;
      gate.latest = Math.max(gate.latest, Number(latest));
    }
  }
  return Array.from(gates, ([name, gate]) => ({ name, ...gate })).sort((one, other) => other.caught - one.caught);
}

/** The newest task that each gate sent back, and why, while that is kept. */
function withLatest(db: Db, repos: Repos, gates: ReturnType<typeof byGate>) {
  return Promise.all(
    gates.map(async (gate) => {
      const [task] = await readByIds(db, repos, [gate.latest]);
      const returns = entries(task ? await loadLedger(db, task.id) : [], "return");
      const last = returns.findLast((entry) => senderOf(entry) === gate.name);
      return { ...gate, task, found: last?.feedback[0] };
    }),
  );
}
