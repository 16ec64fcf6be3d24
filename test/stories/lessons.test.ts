import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { temporaryFolder } from "../action/harness.ts";
import { startWorld } from "../support/world.ts";

const LESSON = ".lessons/round-once.md";

/** It plans for the file that the issue's title names. Its retro learns something about the cart. */
const AGENT = `
field() { sed -n "s/^ *\\"$1\\": \\"\\(.*\\)\\",$/\\1/p" "$LEGION_ASSIGNMENT" | head -1; }
role=$(field role); subject=$(field title | cut -d' ' -f2)
cp "$LEGION_ASSIGNMENT" "$OUT/$(field key | tr -d '#')-$role.json"
case $role in
  implementer) echo "# more" >> "shop/$subject.py" ;;
  retro) mkdir -p .lessons
    printf -- '---\\ntitle: Round once\\nfiles: [shop/cart.py]\\n---\\nKeep Decimal to the end.\\n' > ${LESSON} ;;
esac
echo '{"summary": "Done.", "steps": [{"title": "Edit", "files": ["shop/'$subject'.py"]}]}' > "$LEGION_RESULT"`;

test("one task's lesson is in the prompt of the next task on those files, and not in an unrelated one's", async () => {
  const out = temporaryFolder();
  const world = await startWorld({
    config: {
      agents: { author: { cli: "command", run: "sh ./agent.sh", family: "north" } },
      pipeline: ["implement", "retro", "merge"],
      routes: { planned: [{ plan: { rounds: 0 } }], built: [{ plan: { rounds: 0 } }, "implement"] },
      codebase: { lessons_folder: ".lessons/" },
      env: { OUT: out },
    },
    files: { "agent.sh": AGENT, "shop/cart.py": "", "shop/mail.py": "" },
    runner: (context) => processRunner({ ...context, checks: {}, secrets: {} }),
  });
  const first = await world.start({ title: "Mend cart" });
  expect(await first.pull.merged()).toBe(true);

  async function next({ title, body, route, role }) {
    const issue = await world.openIssue({ title, body, labels: [] });
    await issue.say(`/legion start --route ${route}`);
    const { prompt } = JSON.parse(readFileSync(join(out, `${issue.number}-${role}.json`), "utf8"));
    return { prompt, plan: (await issue.fromLegion()).find((comment) => comment.includes("### Plan")) };
  }
  const related = await next({ title: "Extend cart", route: "built", role: "implementer" });
  expect(related.prompt).toMatch(/# Lessons from earlier tasks.*Round once.*Keep Decimal to the end/s);
  expect(related.plan).toContain(LESSON);
  expect(related.prompt).toContain("`.lessons/`");
  expect(related.prompt).not.toContain("docs/solutions");
  const unrelated = await next({ title: "Extend mail", body: "See shop/mail.py.", route: "planned", role: "planner" });
  expect(unrelated.plan).toContain("shop/mail.py");
  expect(unrelated.prompt + unrelated.plan).not.toMatch(/Keep Decimal|round-once/);
}, 90_000);

test("after a setback two tasks hold a retro from two sides at once: each gets one commit, and both merge", async () => {
  const world = await startWorld({
    config: {
      agents: {
        author: { cli: "claude", model: "sonnet" },
        scribe: { cli: "claude", model: "haiku" },
      },
      roles: { default: "author", retro: "scribe" },
      pipeline: ["implement", "retro", "approve-merge", "merge"],
    },
    providers: ["anthropic"],
    checkNames: [],
    agents: {
      implementer: ({ issue, turn }) => ({ summary: "Add it.", files: { [`${issue.title}.py`]: `${turn}\n` } }),
      retro({ focus, brief }) {
        if (!focus) return { summary: "Nothing yet." };
        if (focus === "implementer") return { summary: "Rounding was hard." };
        return { summary: "It is so.", files: { [brief.new_lessons.replace("<subject>", "rounding")]: "# Round\n" } };
      },
    },
  });
  const issues = [await world.openIssue({ title: "cart" }), await world.openIssue({ title: "mail" })];
  await world.settle();

  for (const pull of await world.pulls()) await pull.comment("/legion reject Round it.");
  await world.settle();

  const [, , implementer, first, second] = world.runs().filter(({ issue }) => issue.title === "cart");
  expect(first).toMatchObject({
    focus: "implementer",
    agent: { name: "author" },
    resume: implementer.run,
    writes: false,
  });
  expect(second).toMatchObject({
    focus: "reader",
    agent: { name: "scribe" },
    handoffs: { implementers_account: "Rounding was hard.", history: [{ returned_by: expect.any(String) }] },
  });
  expect(second.resume).toBeUndefined();
  for (const pull of await world.pulls()) {
    expect((await pull.read()).commits).toBe(3);
    await pull.comment("/legion approve");
  }
  await world.settle();

  for (const issue of issues) {
    const lesson = `docs/solutions/rounding-${issue.number}.md`;
    expect(world.git("show", `main:${lesson}`)).toBe("# Round\n");
    const bodies = await Promise.all((await world.pulls()).map(async (pull) => (await pull.read()).body));
    expect(bodies.filter((body) => body.endsWith(`Closes #${issue.number}`))).toEqual([
      expect.stringMatching(new RegExp(`Rounding was hard.*It is so.*${lesson}`, "s")),
    ]);
  }
  expect(world.runs("mediator")).toEqual([]);
});

test("a lesson stays in the description when a later retro adds nothing", async () => {
  const files = { "docs/solutions/greeting-1.md": "# Greet\n" };
  const world = await startWorld({
    config: { pipeline: ["implement", "retro", "approve-merge", "merge"] },
    checkNames: [],
    agents: { retro: ({ turn }) => (turn === 1 ? { summary: "Learnt.", files } : undefined) },
  });
  const { pull } = await world.start();
  await pull.say("/legion reject Once more.");
  expect(world.runs("retro")).toHaveLength(2);
  expect((await pull.read()).body).toMatch(/Recorded 1 lesson.*What this taught.*greeting-1\.md/s);
});

test("the next attempt hears why the last one ended, and which lessons helped; the quick route's retro is short", async () => {
  const given = ["docs/solutions/a.md", "docs/solutions/b.md"];
  const world = await startWorld({
    config: {
      agents: { author: { cli: "claude", model: "sonnet" } },
      pipeline: [{ plan: { rounds: 0 } }, "implement", "retro"],
      codebase: { index: false, impact: false, lesson_characters: 900 },
    },
    providers: ["anthropic"],
    checkNames: [],
    agents: {
      planner: () => ({
        summary: "One step.",
        steps: [{ title: "Add greet", files: ["greet.py"] }],
        lessons_given: given,
        lessons_used: [given[0], "docs/solutions/never-given.md"],
      }),
      implementer: ({ turn }) =>
        turn === 1
          ? { escalation: { blocker: "The greeting service is gone." } }
          : { summary: "Add greet.", files: { "greet.py": "1\n" }, lessons_given: given },
    },
  });
  const { issue } = await world.start();
  await issue.say("/legion cancel");
  await issue.say("/legion start --route quick");

  const [before, after] = world.runs("implementer");
  expect(before.handoffs).not.toHaveProperty("earlier_attempts");
  expect(after.handoffs.earlier_attempts).toEqual([
    {
      attempt: 1,
      ended: expect.stringContaining("Cancelled by"),
      stood_at: "implement",
      troubles: [expect.stringContaining("The greeting service is gone.")],
    },
  ]);
  const [retro, ...more] = world.runs("retro");
  expect([retro.resume, retro.writes, more]).toEqual([after.run, true, []]);
  expect((await issue.fromLegion()).join()).toMatch(/`retro` \| Found nothing worth keeping/);
  expect(retro.codebase).toMatchObject({ index: false, impact: false, lessons: true, lesson_characters: 900 });
  // The second implementer said nothing of its lessons, which counts against neither.
  expect(retro.codebase.helped).toEqual({ [given[0]]: { given: 1, used: 1 }, [given[1]]: { given: 1, used: 0 } });
});
