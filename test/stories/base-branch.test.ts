import { expect, test } from "vitest";
import { startArguments } from "../../app/features/tasks/index.ts";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { linearUser } from "../support/linear-user.ts";
import { REPO, startWorld } from "../support/world.ts";

const RELEASE = "release/2.X";

/** The release branch has a config that would merge unasked, and the default branch has moved on. */
async function worldWithRelease(options) {
  const world = await startWorld(options);
  const sha = world.git("rev-parse", "main").trim();
  await world.client("admin").rest.git.createRef({ ...REPO, ref: `refs/heads/${RELEASE}`, sha });
  await world.push(RELEASE, {
    "old.py": "1\n",
    ".github/legion.yml": "pipeline: [implement, merge]\n",
    "agent.sh": "exit 1\n",
  });
  await world.push("main", { "new.py": "1\n" });
  return world;
}

test.each([
  ["--base release/2.x Fix it", { base: "release/2.x", goal: "Fix it" }],
  ["—base `v1` --route quick", { base: "v1", route: "quick" }],
  ["--route=quick --base=v1", { base: "v1", route: "quick" }],
  ["--base", { base: "" }],
  ["--baseline is wrong", { base: undefined, goal: "--baseline is wrong" }],
])("/legion start %s", (argument, read) => expect(startArguments(argument)).toMatchObject(read));

test("a task lands on the branch that its start names, under the default branch's config and programs", async () => {
  const agent = `set -e
    if [ -n "$(node -p 'require(process.env.LEGION_ASSIGNMENT).diff_file ?? ""')" ]; then
      test "$(grep -c '^diff --git' "$(node -p 'require(process.env.LEGION_ASSIGNMENT).diff_file')")" = 1
    else ls old.py > greet.txt; fi
    echo '{"summary": "Done.", "findings": []}' > "$LEGION_RESULT"`;
  const agents = Object.fromEntries(
    ["north", "south"].map((family) => [family, { cli: "command", run: "sh ./agent.sh", family }]),
  );
  const world = await worldWithRelease({
    config: { agents, pipeline: ["implement", "review", "approve-merge", "merge"] },
    files: { "agent.sh": agent },
    runner: (context) => processRunner({ ...context, checks: {}, secrets: {} }),
  });
  const issue = await world.openIssue({ labels: [] });
  await issue.say("/legion start --base nowhere");
  expect(await issue.fromLegion()).toEqual([expect.stringContaining("has no branch `nowhere`")]);
  await issue.say(`/legion start --base ${RELEASE}`);
  expect(await issue.status()).toContain("waiting for approval");
  const [pull] = await world.pulls();
  await world.push(RELEASE, { "later.py": "1\n" });
  await pull.say("/legion approve");
  expect(await pull.read()).toMatchObject({ merged: true, base: { ref: RELEASE } });
  expect(world.git("ls-tree", "--name-only", RELEASE)).toMatch(/greet.txt\nlater.py\nold.py\n$/);
  expect(world.git("ls-tree", "--name-only", "main")).not.toContain("greet.txt");
  expect((await issue.read()).state).toBe("closed");
});

test("a label or a Linear setting names the base, and a change of base after the start is a question", async () => {
  const config = { pipeline: ["implement", "checks", "approve-merge", "merge"], linear: { bases: { ENG: RELEASE } } };
  const world = await worldWithRelease({ config });
  await world.start({ labels: ["legion", `legion-base:${RELEASE}`] });
  await linearUser(world.linear).createTicket();
  await world.settle();
  const { issue } = await world.start();
  const bases = await Promise.all((await world.pulls()).map(async (pull) => (await pull.read()).base.ref));
  expect(bases).toEqual([RELEASE, RELEASE, "main"]);

  await issue.say(`/legion start --base ${RELEASE}`);
  expect(await issue.status()).toContain("The work began on `main`");
  await issue.say("/legion start --base main");
  expect(await issue.status()).toContain("waiting for approval");
});
