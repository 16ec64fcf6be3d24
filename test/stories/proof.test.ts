import { expect, test } from "vitest";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { startWorld } from "../support/world.ts";

const TESTS = "def test_one():\n    assert one() == 1\n\n\ndef test_two():\n    assert two() == 2\n";
const SKIPPED = TESTS.replace("def test_two", "@pytest.mark.skip\ndef test_two");
const gated = (...gates) => ({ pipeline: ["implement", ...gates, "approve-merge", "merge"] });
const ran = (outcome) => ({ outcome, command: "pytest test_shop.py", output: `It ${outcome}.` });
const proof = (head, base) => ({ summary: "", suites: [{ head: ran(head), base: base && ran(base) }] });
const inTurn =
  (...results) =>
  ({ turn }) => ({ summary: "Change the shop.", ...results[Math.min(turn, results.length) - 1] });

test("a skipped test goes back, then a test that proves nothing, and the mended change merges", async () => {
  const world = await startWorld({
    config: gated("integrity", "tdd"),
    files: { "test_shop.py": TESTS },
    agents: {
      implementer: inTurn(
        { files: { "shop.py": "A = 1\n", "test_shop.py": SKIPPED } },
        { files: { "test_shop.py": `${TESTS}# Touched.\n` } },
        { files: { "test_shop.py": `${TESTS}\n\ndef test_a():\n    assert A == 1\n` } },
      ),
      prover: inTurn(proof("passed", "passed"), proof("passed", "failed")),
    },
  });
  const { pull } = await world.start();
  const [, second, third] = world.runs("implementer").map(({ feedback }) => feedback.join("\n"));
  expect(second).toContain("test_shop.py:6: The test test_two is now marked skip");
  expect(third).toContain("do not fail without the change to shop.py");
  expect(world.runs("prover")[1].brief).toMatchObject({ suites: [{ tests: ["test_shop.py"] }], revert: ["shop.py"] });
  expect(world.runs("prover")[1].agent).toBeUndefined();

  await world.push("main", { "other.py": "B = 1\n" });
  await pull.say("/legion approve");
  expect([await pull.merged(), world.runs("prover").length]).toEqual([true, 2]);
});

test("a writer accepts by name what the implementer will not undo", async () => {
  const world = await startWorld({
    config: gated("integrity"),
    files: { "test_shop.py": TESTS, "ruff.toml": '[lint]\nselect = ["F"]\n' },
    agents: {
      implementer: inTurn(
        { files: { "test_shop.py": SKIPPED, ".ruff.toml": "[lint]\nselect = []\n" } },
        { escalation: { blocker: "The issue asks for both." } },
      ),
    },
  });
  const { issue, pull } = await world.start();
  const told = (await pull.fromLegion()).find((body) => body.includes("must be undone"));
  const [first, second] = new Set(told.match(/\bw[0-9a-f]{9}\b/g));
  expect(told).toContain(".ruff.toml takes the place of ruff.toml");
  expect(await issue.status()).toContain("/legion accept");

  await pull.say(`/legion accept ${first}, ${second} mine`, { as: "reader" });
  await pull.say(`/legion accept ${first} The service is retired.`);
  expect(await issue.labels()).toContain("user-input-needed");
  await pull.say("/legion accept w000 Whatever it is.");
  await pull.say(`/legion accept ${second} Linting moves elsewhere.`);
  expect((await pull.fromLegion()).join()).toContain("nothing with the id `w000`");
  expect(await issue.status()).toContain("2 weakenings accepted");
  await pull.say("/legion approve");
  expect([await pull.merged(), world.runs("implementer").length]).toEqual([true, 2]);
});

test("source with no test goes back without a job, and a declared refactor reaches the reviewer", async () => {
  const world = await startWorld({
    config: gated("tdd", "review"),
    // With `integrity` left out of the pipeline, the noqa is nobody's concern.
    agents: {
      implementer: inTurn({ files: { "shop.py": "import os  # noqa\n" } }, { refactor: "Only tidies imports." }),
    },
  });
  const { issue } = await world.start();
  expect(world.runs("implementer")[1].feedback.join()).toContain("no new or changed test");
  expect(world.runs("prover").map(({ brief }) => brief.old.whole)).toMatchObject([[{ command: "pytest" }]]);
  expect(world.runs("reviewer").at(-1).handoffs.tdd.refactor).toBe("Only tidies imports.");
  expect(await issue.status()).toContain("Declared a refactor");
});

test("a test command that cannot start asks for a person, and is tried again on their word", async () => {
  const world = await startWorld({
    config: gated("tdd"),
    agents: {
      implementer: inTurn({ files: { "shop.py": "A = 1\n", "test_shop.py": TESTS } }),
      prover: inTurn(proof("broken"), proof("passed", "failed")),
    },
  });
  const { issue } = await world.start();
  expect(await issue.status()).toContain("proves nothing");
  await issue.say("/legion retry");
  expect(await issue.labels()).toContain("needs-approval");
  expect(world.runs("implementer")).toHaveLength(1);
});

test("the real action proves a change", async () => {
  const agent = `echo hello > greeting; echo 'grep hello greeting' > greeting.t; echo '{"summary": "Greet."}' > "$LEGION_RESULT"`;
  const world = await startWorld({
    config: {
      ...gated("tdd"),
      agents: { author: { cli: "command", run: agent } },
      tdd: { command: "sh", tests: ["*.t"] },
    },
    runner: (context) => processRunner({ ...context, checks: {}, secrets: {} }),
  });
  const { issue } = await world.start();
  expect(await issue.status()).toContain("failed without the change, and passed with it");
});

test("an old test that now fails needs a reason, and a reworded docstring needs no test", async () => {
  const old = { ran: true, more: 0, tests: [{ name: "test_two", now: "fails", path: "test_shop.py" }] };
  const world = await startWorld({
    config: { ...gated("tdd"), tdd: { projects: [{ paths: ["lib"] }] } },
    files: { "test_shop.py": TESTS, "lib/a.py": '"Old words."\n' },
    agents: {
      implementer: inTurn(
        { files: { "shop.py": "A = 1\n", "test_shop.py": TESTS.replace("2", "3"), "lib/a.py": '"New words."\n' } },
        { explanations: [{ finding: "test_shop.py", reason: "The issue asks for three." }] },
      ),
      prover: () => ({ ...proof("passed", "failed"), old }),
    },
  });
  const { issue, pull } = await world.start();
  expect(world.runs("implementer")[1].feedback.join()).toContain("test_two passed on the base");
  expect(await issue.labels()).toContain("needs-approval");
  expect((await pull.fromLegion()).join()).toContain("The issue asks for three.");
});

test("a deleted test needs a reason, which the reviewer and the approver see", async () => {
  const reason = "The issue retires the second product.";
  const world = await startWorld({
    config: gated("integrity", "review"),
    files: { "test_shop.py": TESTS },
    agents: {
      implementer: ({ turn }) => {
        const finding = /\bw[0-9a-f]{9}\b/.exec(world.runs("implementer").at(-1)?.feedback.join() ?? "")?.[0];
        const files = { "test_shop.py": TESTS.split("\n\n")[0], "shop.py": "import os  # noqa: F401\n" };
        return { summary: "Retire it.", ...(turn === 1 ? { files } : { explanations: [{ finding, reason }] }) };
      },
    },
  });
  const { pull } = await world.start();
  expect(world.runs("reviewer").at(-1).handoffs.gate_findings).toEqual({
    explained: [{ finding: expect.stringContaining("test_two is gone"), reason }],
    notes: [expect.stringContaining("noqa F401")],
  });
  expect((await pull.fromLegion()).find((body) => body.includes("Approval needed"))).toContain(reason);
});
