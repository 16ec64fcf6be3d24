import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const roles = (world) => world.runs().map(({ step }) => step);
const requirements = (more) => ({ summary: "Greet.", criteria: ["It greets"], ...more });

test("a skip is shown with its reason, and judged again on each new head", async () => {
  const world = await startWorld({
    config: {
      pipeline: ["architect", "plan", "implement", { review: { skip_if: 'paths.all(p, p.glob("**/*.md"))' } }],
    },
    checkNames: [],
    agents: {
      architect: () => requirements({ files: ["NOTES.md"] }),
      implementer: () => ({ summary: "Notes.", files: { "NOTES.md": "Hi\n" } }),
    },
  });
  const { issue, pull } = await world.start();
  expect(roles(world)).toEqual(["architect", "implement"]);
  expect(await issue.status()).toMatch(/`plan` \| Skipped. The change is small.*`review` \| Skipped by a rule/s);

  await pull.push({ "greet.py": "1\n" });
  await world.settle();
  expect(roles(world)).toEqual(["architect", "implement", "review"]);
});

test("a model may skip a step, but no required one: not by a hint, a remark or an expression", async () => {
  const world = await startWorld({
    config: {
      pipeline: [
        "architect",
        "plan",
        "implement",
        { docs: { skill: "docs" } },
        { review: { skip_if: "expected_files < 9" } },
        "retro",
      ],
    },
    checkNames: [],
    agents: {
      architect: () =>
        requirements({
          files: ["a", "b", "c", "greet.py"],
          route: { skip: ["plan", "review", "implement"], reason: "It is plain.", skills: ["testing-e2e", "root"] },
        }),
      implementer: () => ({ summary: "One line.", scope: "simpler", files: { "greet.py": "1\n" } }),
    },
  });
  const { issue } = await world.start();
  expect(roles(world)).toEqual(["architect", "implement", "review", "retro"]);
  expect(world.runs("implementer")[0].skills).toEqual(["testing-e2e"]);
  expect(await issue.status()).toMatch(
    /Skipped by the architect: It is plain.*Skipped by the implementer: simpler than expected/s,
  );
});

test("bigger than planned goes back to the architect, and a repository's own step runs its skill", async () => {
  const world = await startWorld({
    config: { pipeline: ["architect", "implement", { docs: { skill: "docs-pass" } }] },
    checkNames: [],
    agents: {
      implementer({ turn, step }) {
        if (step === "docs") return { summary: "Documented.", files: { "docs/greet.md": "Hi\n" } };
        return turn === 1 ? { summary: "It needs a migration.", scope: "bigger" } : undefined;
      },
    },
  });
  const { pull } = await world.start();
  expect(roles(world)).toEqual(["architect", "implement", "architect", "implement", "docs"]);
  expect(world.runs("architect")[1].feedback.join()).toContain("It needs a migration.");
  expect(world.runs().at(-1).brief).toEqual({ skill: "docs-pass" });
  expect(world.git("show", `${await pull.head()}:docs/greet.md`)).toBe("Hi\n");
});

test("a person picks the quick route, and may skip only what is not required", async () => {
  const world = await startWorld({
    config: {
      pipeline: [
        "architect",
        "approve-requirements",
        "plan",
        "implement",
        "review",
        { docs: { skill: "docs" } },
        "approve-merge",
        "merge",
      ],
      roles: { reviewers: ["author", "critic", "critic"] },
    },
    checkNames: [],
    agents: {
      implementer: ({ step }) => (step === "docs" ? { summary: "", escalation: { blocker: "No docs." } } : undefined),
    },
  });
  const { issue } = await world.start({ labels: [] });
  await issue.say("/legion start --route fast");
  expect(await issue.status()).toMatch(/no route `fast`.*`quick`/s);
  await issue.say("/legion route quick");
  expect(world.runs().map(({ step, agent }) => `${step} ${agent.name}`)).toEqual([
    "implement author",
    "review critic",
    "docs author",
  ]);

  await issue.say("/legion skip approve-merge I am in a hurry");
  expect((await issue.fromLegion()).at(-1)).toContain("is required");
  await issue.say("/legion skip docs There are none");
  expect(await issue.status()).toMatch(/waiting for approval at `approve-merge`.*Skipped by `writer`: There are none/s);
});

test("a job goes to the runner that the rules name, and falls back when none takes it", async () => {
  const sentTo = [];
  const world = await startWorld({
    config: {
      pipeline: ["architect", "implement"],
      runners: [{ label: "big-box", if: 'hint == "large"', fallback: true }],
    },
    checkNames: [],
    agents: { architect: () => requirements({ route: { runner: "large" } }) },
    async work({ job }) {
      sentTo.push(job.inputs.runner);
      if (job.inputs.runner !== "big-box") return undefined;
      await never.wait(job.signal);
      return { conclusion: "cancelled", log: "" };
    },
  });
  const never = world.hold();
  await world.start();
  await world.wait(6);
  expect(sentTo).toEqual(["ubuntu-latest", "big-box", "ubuntu-latest"]);
  const { data } = await world.client().rest.actions.listWorkflowRuns({ ...REPO, workflow_id: "legion.yml" });
  expect(data.workflow_runs.map(({ conclusion }) => conclusion)).toEqual(["success", "cancelled", "success"]);
});

test("an implementer cannot skip the test that sent its work back, and the quick route keeps the only approval", async () => {
  const failing = { criterion: "1", command: "python greet.py", passed: false, rerun: { exit_code: 1, output: "No." } };
  const world = await startWorld({
    config: { pipeline: ["approve-requirements", "implement", { test: { required: false } }, "merge"] },
    checkNames: [],
    agents: {
      tester: ({ turn }) => (turn === 1 ? { summary: "Broken.", evidence: [failing] } : undefined),
      implementer: ({ turn }) => ({
        summary: "Done.",
        scope: turn > 1 ? "simpler" : undefined,
        files: { "greet.py": `${turn}\n` },
      }),
    },
  });
  const { issue } = await world.start();
  await issue.say("/legion route quick");
  expect(world.runs()).toEqual([]);
  await issue.say("/legion route default");
  await issue.say("/legion approve");
  expect(roles(world)).toEqual(["implement", "test", "implement", "test"]);
});
