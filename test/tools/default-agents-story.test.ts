import { expect, test } from "vitest";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { overhearCosts } from "../support/cli-costs.ts";
import { handsBack, mostlyCached, startMockModel, TOOLS } from "../support/mock-model.ts";
import { startWorld } from "../support/world.ts";

const TEST = `import { test } from "node:test";\nimport assert from "node:assert";\nimport { greeting } from "./greet.js";\ntest("greets", () => assert.equal(greeting, "Hello"));\n`;

test("a task on the default agents and pipeline merges, at the cost that the CLIs report", {
  timeout: 300_000,
}, async () => {
  const model = (turns) => startMockModel(turns.map(mostlyCached), { inOrder: true });
  // One result that suits every role, so that the story does not depend on which of them the pipeline calls.
  const result = handsBack({
    summary: "Say hello.",
    criteria: ["It greets"],
    steps: [{ title: "Greet", files: ["greet.js", "greet.test.js"] }],
    findings: [],
    evidence: [{ criterion: "It greets", command: "grep Hello greet.js", passed: true }],
  });
  const anthropic = await model([
    result,
    result,
    TOOLS.claude.shell(`sed -i s/Goodbye/Hello/ greet.js; cat > greet.test.js <<'END'\n${TEST}END`),
    ...Array.from({ length: 12 }, (_, n) => TOOLS.claude.shell(`node --test # ${n}`)),
    result,
  ]);
  const openai = await model([result]);
  const overheard = overhearCosts();
  const world = await startWorld({
    files: {
      "package.json": '{"type":"module","scripts":{"test":"node --test"}}\n',
      "greet.js": 'export const greeting = "Goodbye";\n',
    },
    config: "checks: { required: [test] }\nlimits: { worker_idle_retire_seconds: 0 }\n",
    runner: (context) =>
      processRunner({
        ...context,
        checks: { test: "node --test" },
        secrets: { ANTHROPIC_API_KEY: "dummy-anthropic-key", OPENAI_API_KEY: "dummy-openai-key" },
        env: { PATH: overheard.path, LEGION_ANTHROPIC_URL: anthropic.url, LEGION_OPENAI_URL: openai.url },
      }),
  });

  const { issue } = await world.start();
  await issue.say("/legion approve");
  const [pull] = await world.pulls();
  expect(await issue.status()).toContain("waiting for approval at `approve-merge`");
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
  expect(world.git("show", "main:greet.js")).toContain("Hello");

  const [{ runs }] = await world.sandbox.app.tasks();
  expect(runs.map(({ agent }) => agent)).toEqual(expect.arrayContaining(["opus", "claude", "gpt"]));
  const counted = runs.reduce((sum, run) => sum + run.costUsd, 0);
  expect(Math.abs(counted / overheard.dollars() - 1)).toBeLessThan(0.05);
  expect(await issue.status()).not.toContain("is an estimate");
});
