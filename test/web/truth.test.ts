import { expect, test } from "vitest";
import { DAY } from "../../app/clock.ts";
import { FEATURES } from "../../app/features.ts";
import { applyRetention } from "../../app/operations/retention.ts";
import { catchUpOnOutcomes } from "../../app/store/outcomes.ts";
import { readResults } from "../../app/web/data/results.ts";
import { findTasks } from "../../app/web/data/search.ts";
import { resultsPage } from "../../app/web/pages/results.ts";
import { searchPage } from "../../app/web/pages/search.ts";
import { baseline } from "../store/places.ts";
import { REPO, startWorld } from "../support/world.ts";
import { signedIn } from "./visitor.ts";

/** What a person reads on a page, or in one section of it. */
function words(markup, id = "main") {
  const from = String(markup).slice(String(markup).indexOf(`id="${id}"`));
  const part = id === "main" ? from : from.slice(0, from.indexOf("</section>"));
  return part
    .replace(/<\/?(a|code|samp|b)\b[^>]*>/g, "")
    .replace(/<[^>]+>|^[^>]*>/g, " ")
    .replaceAll("&#39;", "'")
    .replace(/\s+/g, " ");
}

async function reader(world) {
  let person = await signedIn(world, "writer");
  const markup = async (path) => {
    if ((await person.open(path)).status === 401) person = await signedIn(world, "writer");
    return (await person.open(path)).text;
  };
  return { markup, read: async (path, id) => words(await markup(path), id) };
}

test("Needs you says what the issues say, and why, through a pause and while GitHub refuses", async () => {
  const failures = { Crash: { crash: true }, Invalid: { summary: 7 }, Idle: { summary: "Nothing to do." } };
  const implementer = ({ issue, worker }) =>
    issue.title === "Busy" ? hold.wait(worker.job.signal) : failures[issue.title];
  const world = await startWorld({
    config: { pipeline: ["implement", "approve-merge", "merge"] },
    checkNames: [],
    agents: { implementer },
  });
  const hold = world.hold();
  const { markup, read } = await reader(world);
  const { issue, pull } = await world.start({ title: "Ready" });
  for (const title of Object.keys(failures)) await world.openIssue({ title });
  await world.settle();
  await world.wait(3 * 60);
  const busy = await world.start({ title: "Busy" });

  const needs = await read("/", "needs");
  expect(needs).toMatch(/Needs you 4 Ready Approve the merge .* asked 3 h ago/);
  expect(needs).toMatch(/Crash Stuck The implementer failed 3 times: its job ended without a report\./);
  expect(needs).toMatch(
    /Invalid Stuck The implementer failed 3 times: it gave no valid result\. The result is not valid: .*summary/,
  );
  expect(needs).toMatch(
    /Idle Stuck The implementer failed 3 times: it made no change that Legion could take\. No file was changed/,
  );

  const asked = async () => (await markup("/")).match(/asked <time datetime="[^"]+/g);
  const before = await asked();
  for (const by of ["writer", "admin"]) {
    await issue.say("/legion pause repo");
    expect(await read("/", "needs")).toMatch(/Needs you 4 Ready Approve the merge Paused .* once the work is resumed/);
    expect(await read("/tasks/1")).toMatch(/writer paused this repository.*is waiting for approval.*Gates/);
    expect(await asked()).toEqual(before);
    await issue.say("/legion resume repo", { as: by });
    expect(await asked()).toEqual(before);
  }
  expect((await read("/tasks/1", "timeline")).match(/\w+ (paused|resumed)/g)).toEqual([
    "admin resumed",
    "writer paused",
    "writer resumed",
    "writer paused",
  ]);

  await pull.review("REQUEST_CHANGES");
  await world.settle();
  expect(await markup("/")).toMatch(/asked for changes.*?\/pull\/2" rel="noreferrer">Open pull request #2/s);

  // Its comments can still be written, so the issue is told too.
  const mend = world.github.intercept(({ url }) =>
    url.endsWith(`/issues/${busy.issue.number}`)
      ? { when: "before", answer: { status: 403, body: { message: "Resource not accessible" } } }
      : undefined,
  );
  hold.release();
  for (let minute = 0; minute < 10; minute++) await world.wait(5);
  expect(await busy.issue.status()).toMatch(/needs a person.*cannot work on this task: Resource not accessible/s);
  expect(await read("/", "needs")).toMatch(
    /Busy Stuck Legion cannot work on this task: Resource not accessible.* Ask Legion's operator/,
  );
  await issue.say("/legion status");
  expect((await issue.fromLegion()).at(-1)).toContain("Busy | needs a person");
  mend();
  await world.wait(30);
  expect(await read("/", "needs")).toContain("Busy Approve the merge");
  expect(await read("/tasks/5", "timeline")).toMatch(/can work on this task again.*cannot work on this task/);
});

test("Results adds up what happened, a task's page keeps its earlier rounds, and both say what has expired", async () => {
  const finding = { severity: "critical", title: "It greets nobody", body: "The name is dropped." };
  const minutes = (amount) => world.clock.advance(amount * 60_000);
  const agents = {
    async implementer({ issue, turn, worker }) {
      if (issue.title === "Caught" && turn === 2) await fixing.wait(worker.job.signal);
      return { summary: "Done.", files: { [`${issue.key.slice(1)}.py`]: `V = ${turn}\n` }, usage: { cost_usd: 1 } };
    },
    reviewer: ({ issue, turn }) => ({
      summary: "Read.",
      findings: issue.title === "Caught" && turn === 1 ? [finding] : [],
    }),
  };
  const world = await startWorld({ agents, checkNames: ["pytest"], config: { checks: { required: ["pytest"] } } });
  const [fixing, ci] = [world.hold(), world.hold()];
  const { markup, read } = await reader(world);
  expect(await read("/results")).toContain("No task was merged or stopped");

  const caught = await world.start({ title: "Caught" });
  expect(await read("/tasks/1", "gates")).toMatch(
    /checks Passed earlier; to be judged again.*review Sent the work back.*approve-merge Not reached/,
  );
  expect(await read("/tasks/1", "rounds")).toMatch(
    /review sent it back to implement.*1 critical finding.*It greets nobody The name is dropped/,
  );
  expect(await markup("/tasks/1")).toMatch(/id="rounds".*#pullrequestreview-\d+" rel="noreferrer">The review/s);
  world.script.check = ({ signal }) => ci.wait(signal);
  for (const [amount, wait] of [
    [2, fixing],
    [8, ci],
  ]) {
    minutes(amount);
    wait.release();
    await world.settle();
  }
  minutes(30);
  await caught.pull.say("/legion approve");
  expect(await caught.issue.status()).toContain(`[Dashboard](${world.sandbox.appUrl}/tasks/1)`);
  expect(await read("/results", "time")).toMatch(
    /Agents.* 2 min 5% CI.* 8 min 20% Queue.* \d+ s .*people.* 30 min 7[45]%/,
  );

  const corrected = await world.start({ title: "100% Größe" });
  await corrected.pull.say("/legion reject Shorter, please.");
  await corrected.pull.say("/legion approve");
  await (await world.start({ title: "Dropped" })).issue.say("/legion cancel");
  expect(await read("/tasks/3", "gates")).toMatch(/approve-merge Reached earlier.* merge Not reached/);
  const figures =
    /Merged 67% 2 of 3 tasks.* correction 50% 1 of 2 merges Reverted .* each merge \$2\.50 .*\$5\.00 in all, \$1\.00 of it on stopped/;
  expect(await read("/results")).toMatch(figures);
  const gates = await read("/results", "caught");
  expect(gates).toMatch(
    /review The latest: #1 Caught\. Review finding .*It greets nobody 1 time in all 1 of them went on to merge 1 of 3 sent back/,
  );
  expect(gates).toMatch(/People The latest: #3 .*Shorter, please.* 1 of 3 sent back/);
  expect(gates).toContain("checks 0 of 3 sent back");

  const found = async (query) =>
    [...(await markup(`/tasks?${query}`)).matchAll(/class="title" href="\/tasks\/(\d)/g)].map(([, id]) => id).join();
  const searches = {
    "": "3,2,1",
    "q=GRÖ": "2",
    "q=%25": "2",
    "q=_": "",
    "q=%234": "2",
    "q=ght+%231": "1",
    "q=%00": "3,2,1",
    "state=stopped": "3",
    "state=open": "",
    "page=9": "3,2,1",
    "page=-1e999": "3,2,1",
  };
  for (const [query, ids] of Object.entries(searches)) expect(await found(query), query).toBe(ids);
  expect(await markup(`/tasks?q=${"a".repeat(201)}`)).toContain("A search may have 200 characters");
  expect(await markup("/spend")).toContain('<a href="/tasks/1">#1 Caught</a>');

  expect(await read("/results")).toContain("Reverted 0% 0 of 2 merges");
  await corrected.pull.say("/legion revert It is wrong");
  await (await world.pulls()).at(-1).say("/legion approve");
  expect(await read("/tasks/2")).toMatch(/This merge was reverted by #\d/);
  expect(await read("/", "trend")).toContain("2 merged");

  await world.wait(32 * 24 * 60);
  expect(await read("/results?days=90")).toContain("Reverted 50% 1 of 2 merges");
  expect(await read("/results?days=90")).toMatch(figures);
  expect(await read("/tasks/1")).toMatch(/\$2\.00 spent.*history have been deleted/);
});

test("a person's own pull request is no stopped task, and a push that Legion never judged is a correction", async () => {
  const reviewer = ({ worker }) => hold.wait(worker.job.signal);
  const pipeline = ["implement", "review", "approve-merge", "merge"];
  const world = await startWorld({ config: { pipeline }, checkNames: [], agents: { reviewer } });
  const hold = world.hold();
  const { read } = await reader(world);
  const { git, pulls } = world.client("admin").rest;
  const { issue, pull } = await world.start();
  await issue.say("/legion pause");
  await pull.push({ "mended.py": "1\n" });
  await pulls.merge({ ...REPO, pull_number: pull.number });

  await git.createRef({ ...REPO, ref: "refs/heads/mine", sha: world.git("rev-parse", "main").trim() });
  await world.push("mine", { "mine.py": "1\n" });
  await pulls.create({ ...REPO, head: "mine", base: "main", title: "Mine" });
  const mine = (await world.pulls()).at(-1);
  await mine.say("/legion verify");
  await mine.say("/legion review");
  await pulls.update({ ...REPO, pull_number: mine.number, state: "closed" });
  await world.settle();
  expect(await read("/tasks")).toMatch(/Mine Stopped .*Mine Finished Blocked by 1 finding/);
  expect(await read("/results")).toMatch(/Merged 100% 1 of 1 task; 0 stopped .* correction 0% 0 of 1 merge/);
  expect(await read("/", "trend")).toContain("1 merged 0 stopped");
});

test("a goal's spend includes its tasks', on the issue and on each page", async () => {
  const part = (id) => ({ id, title: `Part ${id}`, spec: "Do it.", depends_on: [], files: [`${id}.py`] });
  const agents = {
    architect: ({ issue }) => ({
      summary: "Two parts.",
      criteria: ["It works"],
      usage: { cost_usd: issue.title === "Goal" ? 0.9 : 0 },
      ...(issue.title === "Goal" && { tasks: [part("a"), part("b")] }),
    }),
    implementer: ({ issue }) => ({
      summary: "Done.",
      files: { [`${issue.title.at(-1)}.py`]: "1\n" },
      usage: { cost_usd: 2.8 },
    }),
  };
  const pipeline = ["architect", "approve-requirements", "implement", "approve-merge", "merge"];
  const world = await startWorld({ config: { pipeline }, checkNames: [], agents });
  const { issue } = await world.start({ title: "Goal" });
  await issue.say("/legion approve");
  const { read } = await reader(world);
  expect(await issue.status()).toContain("Spent so far: $6.50, of which its tasks spent $5.60.");
  expect(await read("/tasks/1")).toContain("$6.50 spent, with its tasks");
  expect(await read("/", "flight")).toContain("#1 $6.50");
  expect(await read("/spend", "by-task")).toMatch(/#1 Goal \d+ 0 \$6\.50 $/);
});

test("the release's tasks are found and counted, and what it did not record is said to be unknown", async () => {
  const repos = (rows) => new Map(rows.repositories.map((repo) => [repo.id, repo]));
  const resultsOf = async (expiring) => {
    const { open, rows } = baseline();
    const { db } = await open();
    const now = rows.tasks[0].ended_at + 40 * DAY;
    if (expiring) await applyRetention(db, { now, days: 30 });
    await catchUpOnOutcomes(db, { features: FEATURES, now });
    const search = { words: "", state: "all", page: 2, size: 1 };
    expect((await findTasks(db, repos(rows), { ...search, words: "greet #2" })).total).toBe(1);
    const frame = {
      viewer: { repos: repos(rows) },
      repos: repos(rows),
      switches: new Map(),
      now,
      query: new URLSearchParams(),
    };
    const paged = async (page) => String(searchPage(frame, await findTasks(db, repos(rows), { ...search, page })));
    expect(await paged(1)).toMatch(/href="\/tasks\/2".*Page 1 of 2.*href="\/tasks\?page=2">Older/s);
    expect(await paged(2)).toMatch(/href="\/tasks\/1".*href="\/tasks\?page=1">Newer.*Page 2 of 2/s);
    return words(resultsPage(frame, { days: 90, results: await readResults(db, repos(rows), 0) }));
  };
  expect(await resultsOf(false)).toMatch(
    /Merged 100%.* correction 100%.* each merge \$0\.25 .*Not known yet: 1 of 1 merge began before/,
  );
  expect(await resultsOf(true)).toMatch(/Merged 100%.* correction – .* each merge – The history of 1 task had expired/);
});
