import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { REPO, startWorld } from "../support/world.ts";

const INDEX_TOKEN = "private-index-4f9a1c77";

/** The real action runs `script` as the implementer. */
function worldWithAgent(script, { config, files } = {}) {
  return startWorld({
    config: {
      agents: { author: { cli: "command", run: "sh ./agent.sh", family: "north" } },
      pipeline: ["implement", "approve-merge", "merge"],
      ...config,
    },
    files: { "agent.sh": `set -e\n${script}\necho '{"summary": "Add greet."}' > "$LEGION_RESULT"\n`, ...files },
    runner: (context) => processRunner({ ...context, checks: {}, secrets: { INDEX_TOKEN } }),
  });
}

test("an agent that commits, switches branch and tries to push still gives one pull request", async () => {
  const world = await worldWithAgent(`
    git checkout -q -b my-own-branch
    echo 'GREETING = 1' > committed.py
    git add committed.py
    git -c user.name=Agent -c user.email=agent@example.com commit -q -m 'My own commit'
    git push -q origin my-own-branch || true
    git checkout -q -b yet-another
    echo 'LOOSE = 1' > loose.py
    rm README.md`);
  const { pull } = await world.start();
  const { head } = await pull.read();
  expect(await world.pulls()).toHaveLength(1);
  expect(world.git("diff", "--name-status", "main", head.sha)).toBe("D\tREADME.md\nA\tcommitted.py\nA\tloose.py\n");
  expect(world.git("rev-list", "--count", `main..${head.sha}`).trim()).toBe("1");
  expect(world.git("for-each-ref", "--format=%(refname:short)", "refs/heads")).toBe(`${head.ref}\nmain\n`);
});

test("set-up alone sees its secrets and variables, and its services serve the agent", async () => {
  const service = `
    const server = require("node:http").createServer((_, response) => response.end("served"));
    server.listen(0, "127.0.0.1", () => {
      require("node:fs").appendFileSync(process.env.GITHUB_ENV, "SERVICE_PORT=" + server.address().port + "\\n");
    });`;
  const setup = [
    'test -n "$INDEX_TOKEN" && test "$INDEX_NAME" = in-house',
    'node service.cjs & until grep -q SERVICE_PORT "$GITHUB_ENV"; do sleep 0.05; done',
  ];
  const world = await worldWithAgent(
    `node -e 'fetch("http://127.0.0.1:" + process.env.SERVICE_PORT).then((r) => r.text()).then(console.log)' > seen.txt
    echo "$STAGE" >> seen.txt
    env | grep -c -e private-index -e INDEX_NAME -e GITHUB_TOKEN -e ACTIONS_ID_TOKEN >> seen.txt || true`,
    {
      config: { setup, setup_secrets: ["INDEX_TOKEN"], setup_env: { INDEX_NAME: "in-house" }, env: { STAGE: "test" } },
      files: { "service.cjs": service },
    },
  );
  const { issue, pull } = await world.start();
  expect(await issue.status()).toContain("waiting for approval");
  expect(world.git("show", `${await pull.head()}:seen.txt`)).toBe("served\ntest\n0\n");
});

test("a failed set-up escalates at once, before the agent starts and without its secret", async () => {
  const dir = await mkdtemp(join(tmpdir(), "legion-agent-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  const setup = ['echo "The index turned down $INDEX_TOKEN"; exit 3'];
  const world = await worldWithAgent('touch "$STARTED"', {
    config: { setup, setup_secrets: ["INDEX_TOKEN"], env: { STARTED: join(dir, "started") } },
  });
  const { issue } = await world.start();
  expect(await issue.status()).toMatch(/needs a person.*The index turned down \*\*\*/s);
  expect((await issue.fromLegion()).join()).not.toContain(INDEX_TOKEN);
  expect(existsSync(join(dir, "started"))).toBe(false);
  const runs = await world.client().rest.actions.listWorkflowRuns({ ...REPO, workflow_id: "legion.yml" });
  expect(runs.data.total_count).toBe(1);
});

test("an agent that deletes its workspace is told so, and its next attempt is taken", async () => {
  const world = await worldWithAgent(
    `if grep -q 'was deleted or moved' "$LEGION_ASSIGNMENT"; then echo 1 > told.txt; else rm -rf "$PWD"; fi`,
  );
  const { pull } = await world.start();
  expect(world.git("show", `${await pull.head()}:told.txt`)).toBe("1\n");
});
