import { expect, test } from "vitest";
import { runUnderAct } from "../action/act.ts";
import { startWorld } from "../support/world.ts";

const WORKER = "acme/legion@v1";
const SECRET = "dummy-index-password";

const answers = (result) => `echo '${JSON.stringify(result)}' > "$LEGION_RESULT"`;

test("the caller, the reusable workflow and the action, run by act, take an issue to a merge", async () => {
  const jobs = [];
  const world = await startWorld({
    worker: WORKER,
    config: {
      setup: [`test "$INDEX" = ${SECRET}`],
      setup_secrets: ["INDEX"],
      agents: {
        author: { cli: "command", family: "north", run: "sh ./agents/author.sh" },
        critic: { cli: "command", family: "south", run: "sh ./agents/critic.sh" },
      },
    },
    files: {
      "agents/author.sh": `test -z "$INDEX" && echo Hello > greeting.txt && ${answers({ summary: "Greet." })}`,
      "agents/critic.sh": `grep -q Hello greeting.txt && ${answers({ summary: "It says hello.", findings: [] })}`,
    },
    runner: () => ({
      checkNames: () => ["ruff", "pyright", "pytest"],
      check: async () => ({ conclusion: "success", log: "" }),
      async work({ inputs, env: { GITHUB_TOKEN, ...env } }) {
        const caller = world.git("show", `${env.GITHUB_SHA}:.github/workflows/legion.yml`);
        const secrets = { GITHUB_TOKEN, SETUP_SECRETS: `INDEX=${SECRET}` };
        const { code, log } = await runUnderAct({ caller, worker: WORKER, inputs, secrets, env });
        jobs.push({ code, log });
        return { conclusion: code === 0 ? "success" : "failure", log };
      },
    }),
  });

  const { issue, pull } = await world.start();
  const logs = jobs.map(({ log }) => log).join("\n");
  expect(await issue.status(), logs).toContain("waiting for approval at `approve-merge`");
  expect(jobs).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(logs).not.toContain(SECRET);
  expect((await pull.read()).body).toContain("It says hello.");

  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
  expect(world.git("diff", "--name-only", "main^", "main")).toBe("greeting.txt\n");
  expect(world.git("show", "main:greeting.txt")).toBe("Hello\n");
  expect((await issue.read()).state).toBe("closed");
});
