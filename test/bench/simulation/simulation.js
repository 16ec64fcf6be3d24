import { execFileSync } from "node:child_process";
import { setTimeout as pause, setImmediate as turn } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { pino } from "pino";
import { stringify } from "yaml";
import { load } from "./load.js";
import { MINUTE, simulatedRunner } from "./runner.js";

const { simulatedClock } = await load("app/sandbox/simulated-clock");
const { startLegion } = await load("app/legion");
const { findJob } = await load("app/store/jobs");
const { startSandbox } = await load("app/sandbox/start");

const CALLER = ".github/workflows/legion.yml";

const BASE_CONFIG = {
  agents: {
    author: { cli: "command", run: "author", family: "north" },
    critic: { cli: "command", run: "critic", family: "south" },
  },
  checks: { required: ["test"] },
};

/**
 * The real App, the sandbox and a scripted runner in one process, on a clock that moves only when all are at rest.
 * `dir` is an empty folder, `config` is keys for every repository, and `script` is as `simulatedRunner` describes it.
 * Rate limits are off unless `unlimited` is false. Set LEGION_TEST_LOG=warn for the App's log.
 */
export async function startSimulation({ dir, config, script = {}, unlimited = true, sweepSeconds = 300 }) {
  const clock = simulatedClock(Date.now());
  const runner = simulatedRunner({ clock, script, appUrl: () => sandbox.appUrl });
  const files = { "README.md": "# Shop\n", ".github/legion.yml": stringify({ ...BASE_CONFIG, ...config }) };
  let db;
  const keepStore = (services) => {
    db = services.db;
    return {};
  };
  const sandbox = await startSandbox({
    startApp: (options) => startLegion({ ...options, moreRoutes: keepStore }),
    dir,
    clock,
    unlimited,
    sweepSeconds,
    runner: () => runner,
    repository: { fullName: "acme/shop", from: { files } },
    log: pino({ level: process.env.LEGION_TEST_LOG ?? "silent" }),
  });
  const { github, repository } = sandbox;
  const { rest } = new Octokit({ baseUrl: github.apiUrl, auth: github.tokens.writer });
  const named = (fullName) => ({ owner: fullName.split("/")[0], repo: fullName.split("/")[1] });
  const busy = () => github.activity().deliveries > 0 || github.activity().jobs > runner.asleep();

  /** Lets everything happen that takes no simulated time. */
  async function settle() {
    for (let calm = 0; calm < 2; calm++) {
      await (busy() ? pause(1) : turn());
      await sandbox.app.idle();
      await runner.rouse(async (id) => (await findJob(db, id))?.state !== "waiting");
      if (busy()) calm = -1;
    }
  }

  return {
    sandbox,
    github,
    clock,
    runner,
    rest,
    settle,
    tasks: () => sandbox.app.tasks(),
    stop: () => sandbox.stop(),

    /** Another repository, with the first one's workflow and config. */
    addRepository(fullName, more = {}, options = {}) {
      const caller = execFileSync("git", ["--git-dir", repository.gitDir, "show", `HEAD:${CALLER}`]).toString();
      return github.createRepository({
        ...options,
        fullName,
        from: { files: { ...files, [CALLER]: caller, ...more } },
      });
    },

    async openIssue({ repo = repository.fullName, title, body = title, labels = ["legion"] }) {
      return (await rest.issues.create({ ...named(repo), title, body, labels })).data.number;
    },

    async comment({ repo = repository.fullName, number, body }) {
      await rest.issues.createComment({ ...named(repo), issue_number: number, body });
    },

    /** Moves time on until `done()`, which is asked at every rest. Returns false if `minutes` pass first. */
    async runUntil(done, { minutes }) {
      const limit = clock.now() + minutes * MINUTE;
      for (;;) {
        await settle();
        if (await done()) return true;
        if (clock.now() >= limit) return false;
        // `done` may have acted, as a person would.
        await settle();
        clock.step(limit);
      }
    },
  };
}
