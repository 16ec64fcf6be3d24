import { execFileSync } from "node:child_process";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { seeded } from "./random.js";
import { MINUTE } from "./runner.js";
import { startSimulation } from "./simulation.js";
import { approver, countRequests } from "./traffic.js";

/** Shares are percentages. Those for `failing` and `blocking` are drawn anew for each draft. */
export const OPTIONS = {
  issues: 1,
  /** Minutes of CI. */
  ci: 10,
  /** Of drafts that fail CI, of drafts that a review blocks, and of issues that all rewrite one line. */
  failing: 0,
  blocking: 0,
  conflicts: 0,
  /** A person merges a change of their own every so many minutes. */
  people: 0,
  /** 1: each retro writes a lesson. */
  lessons: 0,
  /** 1: the architect names two files, so that the task needs no plan. */
  small: 0,
  /** 1: each issue takes the route `quick`. */
  quick: 0,
  /** 0: the gates wait for CI. */
  early: 1,
  /** 1: the branch has GitHub's merge queue. */
  queue: 0,
  /** 1: GitHub's rate limits are on. */
  limits: 0,
  /** What each run of a model costs, and the repository's limit for a day. */
  dollars: 0,
  cap: 200,
  hours: 24,
  seed: 1,
};

const START_MS = 45_000;
const MINUTES = {
  architect: [4, 6],
  critic: [3, 5],
  planner: [4, 6],
  implementer: [8, 10],
  prover: [2, 2],
  tester: [5, 7],
  reviewer: [4, 6],
  retro: [3, 3],
};
const SHARED = "notes/latest.md";

const QUEUE_RULES = [
  {
    type: "merge_queue",
    parameters: {
      merge_method: "SQUASH",
      grouping_strategy: "ALLGREEN",
      max_entries_to_build: 5,
      max_entries_to_merge: 5,
      min_entries_to_merge: 1,
      min_entries_to_merge_wait_minutes: 0,
      check_response_timeout_minutes: 60,
    },
  },
  {
    type: "required_status_checks",
    parameters: { strict_required_status_checks_policy: false, required_status_checks: [{ context: "test" }] },
  },
];

/**
 * Takes issues through the default pipeline, with the default agents of two providers and a person who approves at
 * once. Times in what it returns are minutes from the first label.
 */
export async function runWorkload(folder, given) {
  const options = { ...OPTIONS, ...given };
  const { issues, people, hours } = options;
  const config = {
    agents: undefined,
    limits: { max_dollars_per_day: options.cap },
    ...(!options.early && { checks: { required: ["test"], before_gates: true } }),
  };
  const git = (...args) => execFileSync("git", ["--git-dir", repository.gitDir, ...args], { encoding: "utf8" });
  const simulation = await startSimulation({
    dir: await mkdtemp(join(folder, "workload-")),
    script: scriptFor(options, git),
    config,
    unlimited: !options.limits,
    sweepSeconds: 120,
  });
  let { repository } = simulation.sandbox;
  try {
    const { clock, github, runner } = simulation;
    if (options.queue) repository = await simulation.addRepository("acme/queued", {}, { rules: QUEUE_RULES });
    await simulation.settle();
    const began = clock.now();
    const at = (time = clock.now()) => (time - began) / MINUTE;
    const requests = countRequests(simulation);
    const approve = approver(simulation);
    const merges = [];
    github.filterDeliveries(({ event, payload: { action, pull_request: pull } }) => {
      if (event === "pull_request" && action === "closed" && pull.merged && pull.head.ref.startsWith("legion/"))
        merges.push(at());
      return true;
    });

    let [due, done] = [0, 0];
    const tick = () => clock.after(people * MINUTE, () => tick(due++));
    // Off the minute, so that no merge ties with the end of a check.
    if (people) clock.after(20_000, tick);
    for (let issue = 1; issue <= issues; issue++) {
      const repo = repository.fullName;
      const labels = options.quick ? [] : ["legion"];
      const number = await simulation.openIssue({ repo, title: `Independent change ${issue}`, labels });
      if (options.quick) await simulation.comment({ repo, number, body: "/legion start --route quick" });
    }
    await simulation.runUntil(
      async () => {
        await approve();
        while (done < due) await personMerges(simulation, repository.fullName, `person-${++done}`);
        github.deliveries.length = 0;
        return merges.length >= issues;
      },
      { minutes: hours * 60 },
    );

    const tasks = await simulation.tasks();
    const timed = (one) => ({ ...one, from: at(one.from), until: at(one.until) });
    return {
      minutes: merges.length >= issues ? merges.at(-1) : at(),
      merges,
      jobs: runner.jobs.map(timed),
      runs: runner.runs.map(timed),
      checks: runner.checks.map(timed),
      ...requests(),
      alarms: tasks
        .flatMap(({ journal }) => journal.filter(({ kind }) => kind === "escalate"))
        .map((one) => at(one.at)),
      open: tasks.filter(({ state }) => state === "open"),
    };
  } finally {
    await simulation.stop();
  }
}

function scriptFor({ seed, ci, failing, blocking, conflicts, lessons, small, dollars }, git) {
  const draw = seeded(seed);
  const strikes = (name, share) => draw(name, 0, 99) < share;
  const nameOf = ({ key }) => `task_${key.slice(1)}`;
  const roles = {
    architect: ({ issue }) => small && { files: [`${nameOf(issue)}.py`, `test_${nameOf(issue)}.py`] },
    implementer({ issue, turn }) {
      const name = nameOf(issue);
      const flaws = [
        strikes(`${issue.title} ${turn} fails`, failing) ? "# BROKEN\n" : "",
        strikes(`${issue.title} ${turn} blocks`, blocking) ? "# UNSAFE\n" : "",
      ];
      const write = {
        [`${name}.py`]: `VERSION = ${turn}\n${flaws.join("")}`,
        [`test_${name}.py`]: `from ${name} import VERSION\n\n\ndef test_it():\n    assert VERSION > 0\n`,
      };
      if (turn === 1 && strikes(`${issue.title} conflicts`, conflicts)) write[SHARED] = `${name}\n`;
      return { write };
    },
    reviewer({ issue, checkout, handoffs }) {
      const path = `${nameOf(issue)}.py`;
      if (blocking && git("show", `${checkout.sha}:${path}`).includes("UNSAFE"))
        return { findings: [{ severity: "critical", title: "It is unsafe", body: "It says so.", path, line: 1 }] };
      return { fixed: handoffs.earlier_review?.findings.map(({ id }) => id) };
    },
    mediator({ issue, checkout: { sha, merge } }) {
      const incoming = git("diff", "--name-only", `${sha}...${merge}`).trim().split("\n");
      const write = Object.fromEntries(incoming.map((path) => [path, git("show", `${merge}:${path}`)]));
      return { summary: "Both.", write: { ...write, [SHARED]: `${write[SHARED]}${nameOf(issue)}\n` } };
    },
    retro: ({ issue, writes }) =>
      lessons &&
      writes && { write: { [`docs/solutions/${nameOf(issue)}.md`]: "---\ntitle: A lesson\n---\nMind the version.\n" } },
  };
  const holds = (sha, word) => git("grep", "--count", "-e", word, "-e", "# Shop", sha).includes(".py:");
  return {
    waits: true,
    startMs: START_MS,
    providers: ["anthropic", "openai"],
    check: ({ sha }) => ({ minutes: ci, passed: !(failing && holds(sha, "BROKEN")) }),
    agent: (given) => ({
      minutes: draw(`${given.issue.key} ${given.role} ${given.turn}`, ...(MINUTES[given.role] ?? [5, 5])),
      usage: { cost_usd: given.role === "prover" ? 0 : dollars },
      ...roles[given.role]?.(given),
    }),
  };
}

async function personMerges({ rest }, fullName, name) {
  const [owner, repo] = fullName.split("/");
  const at = { owner, repo };
  const tip = (await rest.git.getRef({ ...at, ref: "heads/main" })).data.object.sha;
  const base_tree = (await rest.git.getCommit({ ...at, commit_sha: tip })).data.tree.sha;
  const file = { path: `notes/${name}.md`, mode: "100644", type: "blob", content: name };
  const tree = (await rest.git.createTree({ ...at, base_tree, tree: [file] })).data.sha;
  // Their own CI is left out, so that every run that is counted is Legion's.
  const { sha } = (await rest.git.createCommit({ ...at, message: `${name} [skip ci]`, tree, parents: [tip] })).data;
  await rest.git.createRef({ ...at, ref: `refs/heads/${name}`, sha });
  const pull_number = (await rest.pulls.create({ ...at, title: name, head: name, base: "main" })).data.number;
  await rest.pulls.merge({ ...at, pull_number, merge_method: "squash" });
}
