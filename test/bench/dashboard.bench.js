import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import Database from "libsql";
import { startSimulation } from "./simulation/simulation.js";
import { percentile, size } from "./simulation/sizes.js";

const DAY = 24 * 60 * 60_000;
const LOOKS = 7;
const FINDING = { severity: "critical", title: "The total is a cent out", body: "Each line is rounded." };
const PAGES = { "/": 200, "/results": 200, "/tasks?q=total&page=9": 200, "/tasks/1": 200, "/spend": undefined };

/** Five tasks go through the default pipeline, and their rows are then copied until there are enough. */
export default async function bench({ report, folder }) {
  const count = size("TASKS", { usual: 10_000 });
  const open = size("OPEN_TASKS", { usual: 1000 });
  const agent = ({ role, issue, turn }) => ({
    usage: { cost_usd: 0.3, input_tokens: 30_000, output_tokens: 2000 },
    ...(role === "reviewer" && issue.title === "caught" && turn === 1 && { findings: [FINDING] }),
  });
  const simulation = await startSimulation({ dir: folder, script: { agent, checkNames: ["test"] } });
  try {
    const { sandbox, clock } = simulation;
    await runSamples(simulation);
    const cookie = await signIn(sandbox.appUrl);
    const time = async (path) => {
      const times = [];
      for (let look = 0; look < LOOKS; look++) {
        const [start, cpu] = [performance.now(), process.cpuUsage()];
        const response = await fetch(sandbox.appUrl + path, { headers: { cookie } });
        const text = await response.text();
        if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`);
        const { user, system } = process.cpuUsage(cpu);
        times.push({ wall: performance.now() - start, cpu: (user + system) / 1000 });
      }
      const median = (field) =>
        percentile(
          times.map((one) => one[field]),
          0.5,
        );
      return { wall: median("wall"), cpu: median("cpu"), first: times[0].wall };
    };
    const few = {};
    for (const path of Object.keys(PAGES)) few[path] = await time(path);

    multiply(join(sandbox.settings.dataDir, "legion.db"), { count, open, now: clock.now() });
    // The copying held the process up for longer than an idle connection is kept.
    await setTimeout(500);
    for (const [path, atMost] of Object.entries(PAGES)) {
      const { wall, cpu, first } = await time(path);
      const name = `${path}, median of ${LOOKS} (the first took ${Math.round(first)} ms; CPU ${Math.round(cpu)} ms)`;
      report({ name, value: wall, unit: "ms", atMost, baseline: { name: "with 5 tasks", value: few[path].wall } });
    }
  } finally {
    await simulation.stop();
  }
}

/** Ids 1 to 3 end; 4 waits for its merge's approval, and 5 for that of its requirements. */
async function runSamples(simulation) {
  for (const title of ["clean", "caught", "stopped", "ready", "new"]) {
    const number = await simulation.openIssue({ title, body: "Round the total once. ".repeat(50) });
    const last = async () => (await simulation.tasks()).at(-1);
    const until = async (done) => {
      if (!(await simulation.runUntil(async () => done(await last()), { minutes: 120 })))
        throw new Error(`The task "${title}" stands at ${JSON.stringify((await last()).standing)}.`);
    };
    await until((task) => task?.title === title && task.standing?.needs === "issue-approval");
    if (title === "new") continue;
    await simulation.comment({ number, body: "/legion approve" });
    await until((task) => task.standing.needs === "pull-approval");
    if (title === "ready") continue;
    await simulation.comment({
      number: (await last()).pull,
      body: title === "stopped" ? "/legion cancel" : "/legion approve",
    });
    await until((task) => task.state !== "open");
  }
}

async function signIn(appUrl) {
  const jar = new Map();
  const cookie = () => [...jar].map((pair) => pair.join("=")).join("; ");
  for (let url = `${appUrl}/auth/sign-in?login=writer`; url; ) {
    const { headers } = await fetch(url, { redirect: "manual", headers: { cookie: cookie() } });
    for (const line of headers.getSetCookie()) jar.set(...line.split(";")[0].split("="));
    url = headers.get("location");
  }
  return cookie();
}

/** All the copies end within the last 29 days, so each is in every figure and none has expired. */
function multiply(file, { count, open, now }) {
  const database = new Database(file);
  database.exec(`pragma synchronous = off; begin;
    create temp table copies as
      with recursive numbers(n) as (select 6 union all select n + 1 from numbers where n < ${count})
      select n, case when n > ${count - open + 2} then 4 + n % 2 else 1 + n % 3 end as source,
        (${count} - n) * ${Math.floor((29 * DAY) / count)} as earlier from numbers`);
  const copy = (table, changed, key = "task_id") => {
    const all = database
      .prepare(`select name from pragma_table_info('${table}')`)
      .all()
      .map(({ name }) => name);
    const times = all.filter((name) => /(^|_)at$/.test(name)).map((name) => [name, `${name} - earlier`]);
    const values = { ...Object.fromEntries(times), [key]: "n", ...changed };
    const picked = all.map((name) => values[name] ?? `"${name}"`);
    database.exec(
      `insert into ${table} select ${picked} from copies cross join ${table} on ${key} = source order by n`,
    );
  };
  const title = "'Round the total of order ' || n";
  // Each has a title and a reason of its own, as real ones do.
  const view = `json_set(view, '$.issue.key', '#' || (n + 100), '$.issue.title', ${title},
    '$.standing.reason', (view ->> '$.standing.reason') || ' ' || n)`;
  copy(
    "tasks",
    { issue_ref: "n + 100", view, search: `lower(${title})`, wake_at: now + DAY, pull_number: "pull_number + n * 100" },
    "id",
  );
  copy("ledger", { id: "null" });
  copy("journal", { id: "null" });
  copy("runs", { seq: "null", id: "id || n" });
  // A worker reports once a minute, so these make each run last five.
  for (let minute = 0; minute < 5; minute++)
    copy("spend", { run_id: "run_id || n", at: `at - earlier - ${minute * 600_000}` });
  copy("outcomes", {});
  database.exec("commit; pragma wal_checkpoint(truncate)");
  const rows = (table) => `${database.prepare(`select count(*) as n from ${table}`).get().n} ${table}`;
  console.log(`         ${["tasks", "runs", "ledger", "journal", "spend"].map(rows).join(", ")} rows`);
  database.close();
}
