// `npm run bench -- throughput` runs every case. `npm run bench -- throughput issues=10 people=7` runs that one,
// with any of the `OPTIONS`.
import { size } from "./simulation/sizes.js";
import { OPTIONS, runWorkload } from "./simulation/workload.js";

const TROUBLE = { failing: 20, blocking: 20 };
const IN_TROUBLE = "with 20% failing CI and 20% blocking reviews";
const FULL = 50;
const SEEDS = 10;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const lasting = ({ from, until }) => until - from;
const modelMinutes = ({ runs }) => sum(runs.filter(({ role }) => role !== "prover").map(lasting));
const afterLastAgent = ({ minutes, runs }) => minutes - Math.max(...runs.map(({ until }) => until));
const ciPerMerge = ({ checks, merges }) => checks.length / merges.length;

export default async function bench({ report, folder, args }) {
  if (args.length > 0) return describe(await runWorkload(folder, optionsIn(args)), report);
  const run = async (options) => {
    const result = await runWorkload(folder, options);
    const name = `Issues left open, with ${JSON.stringify(options)}`;
    if (result.merges.length < (options.issues ?? 1)) report({ name, value: result.open.length, atMost: 0 });
    return result;
  };
  await oneIssue(run, report);
  await oneIssueInTrouble(run, report);
  await manyIssues(run, report);
}

async function oneIssue(run, report) {
  const unit = "minutes";
  const one = await run({});
  const baseline = { name: "the agents and one CI run", value: idealOfOne(one) };
  report({ name: "One issue, label to merge", value: one.minutes, unit, atMost: 38, baseline });
  report({ name: "The same with a lesson", value: (await run({ lessons: 1 })).minutes, unit, atMost: 38 });
  report({ name: "Its Actions jobs", value: one.jobs.length, atMost: 6 });
  report({ name: "Its GitHub writes", value: one.writes, atMost: 30 });
  for (const [name, options] of [
    ["A small fix, by the route `quick`", { quick: 1 }],
    ["A small fix, for which the architect asks for no plan", { small: 1 }],
  ]) {
    const result = await run(options);
    const baseline = { name: "one agent run and CI", value: idealOfSmall(result) };
    report({ name, value: result.minutes, unit, atMost: 1.4 * baseline.value, baseline });
  }
}

const idealOfSmall = ({ runs }) => lasting(runs.find(({ role }) => role === "implementer")) + OPTIONS.ci;

/** The agents before the change, one after another, and then CI or the slowest gate. */
function idealOfOne({ runs }) {
  const isBefore = ({ role }) => ["architect", "planner", "critic", "implementer"].includes(role);
  return (
    sum(runs.filter(isBefore).map(lasting)) + Math.max(OPTIONS.ci, ...runs.filter((run) => !isBefore(run)).map(lasting))
  );
}

/** One issue either meets trouble or does not, so these are means. */
async function oneIssueInTrouble(run, report) {
  const meansOf = async (options) => {
    const results = [];
    for (let seed = 1; seed <= SEEDS; seed++) results.push(await run({ ...TROUBLE, ...options, seed }));
    return (figure) => sum(results.map(figure)) / SEEDS;
  };
  const unit = "minutes";
  const mean = await meansOf({});
  report({ name: `One issue, ${IN_TROUBLE}`, value: mean(({ minutes }) => minutes), unit });
  report({ name: "  jobs", value: mean(({ jobs }) => jobs.length) });
  report({ name: "  GitHub writes", value: mean(({ writes }) => writes) });
  const ofSmall = await meansOf({ small: 1 });
  const baseline = { name: "one agent run and CI", value: ofSmall(idealOfSmall) };
  report({ name: `A small fix with no plan, ${IN_TROUBLE}`, value: ofSmall(({ minutes }) => minutes), unit, baseline });
}

async function manyIssues(run, report) {
  const issues = size("THROUGHPUT_ISSUES", { usual: 10, full: FULL });
  const atFullSize = (target) => (issues === FULL ? target : undefined);
  const unit = "minutes";
  const batch = (name, result, targets = {}) => {
    const baseline = {
      name: "the agents on ten workers and one CI run",
      value: sum(result.runs.map(lasting)) / 10 + OPTIONS.ci,
    };
    report({ name, value: result.minutes, unit, atMost: targets.minutes, baseline });
    report({ name: "  after the last agent", value: afterLastAgent(result), unit, atMost: targets.after });
    report({ name: "  CI runs for each merge", value: ciPerMerge(result), atMost: targets.ci });
    report({ name: "  jobs for each merge", value: result.jobs.length / result.merges.length });
  };
  const withPeople = async (quiet, options) => {
    const few = Math.min(issues, 10);
    for (const [count, people, times] of [
      [issues, 20, atFullSize(1.15)],
      [few, 7, 1.3],
    ]) {
      const calm = count === issues ? quiet : await run({ ...options, issues: count });
      const { minutes: value } = await run({ ...options, issues: count, people });
      const name = `  ${count} issues, while a person merges every ${people} minutes`;
      const baseline = { name: "the quiet case", value: calm.minutes };
      report({ name, value, unit, atMost: times && times * calm.minutes, baseline });
    }
  };

  const quiet = await run({ issues });
  batch(`${issues} issues at once`, quiet, { minutes: atFullSize(300), after: 25, ci: atFullSize(1.6) });
  await withPeople(quiet, {});
  const early = await run({ issues, ...TROUBLE });
  batch(`${issues} issues, ${IN_TROUBLE}`, early);
  await withPeople(early, TROUBLE);
  const waiting = await run({ issues, ...TROUBLE, early: 0 });
  batch("The same, with gates that wait for CI", waiting);
  report({
    name: "Model time with early gates; what is over the baseline is wasted",
    value: modelMinutes(early),
    unit,
    baseline: { name: "gates that wait", value: modelMinutes(waiting) },
  });
}

function optionsIn(args) {
  return Object.fromEntries(
    args.map((word) => {
      const [name, value] = word.split("=");
      if (name in OPTIONS && Number.isFinite(Number(value))) return [name, Number(value)];
      throw new Error(`Cannot use ${word}. Write NAME=NUMBER, with one of ${Object.keys(OPTIONS).join(", ")}.`);
    }),
  );
}

function describe(result, report) {
  const { minutes, merges, jobs, runs, checks, writes, alarms, open } = result;
  if (merges.length + open.length === 1) {
    const timeline = [...runs, ...checks].sort((a, b) => a.from - b.from);
    for (const { from, until, role = "CI", reported = true } of timeline)
      console.log(`         ${from.toFixed(2)} to ${until.toFixed(2)}: ${role}${reported ? "" : ", cut short"}`);
  }
  for (const { key, standing } of open.slice(0, 10))
    console.log(`         ${key} stands at ${standing?.step}: ${standing?.reason.slice(0, 200)}`);
  const figures = {
    Minutes: minutes,
    Merged: merges.length,
    "Minutes to the median merge": merges[merges.length >> 1],
    "Minutes after the last agent": afterLastAgent(result),
    Jobs: jobs.length,
    Runs: runs.length,
    "Runner minutes": sum(jobs.map(lasting)),
    "Model minutes": modelMinutes(result),
    "CI runs": checks.length,
    "GitHub writes": writes,
    Escalations: alarms.length,
    "Minutes to the first": alarms.length > 0 ? Math.min(...alarms) : undefined,
  };
  for (const [name, value] of Object.entries(figures)) if (value !== undefined) report({ name, value });
}
