import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { gatherBriefing } from "../../action/prompt/briefing.ts";
import { RESULT_SCHEMAS, ROLES } from "../../action/protocol/results.ts";
import { git } from "../../action/workspace/git.ts";
import { anAssignment, makeRepository, ROOT, temporaryFolder } from "./harness.ts";

const shipped = (name) => readFileSync(join(ROOT, "skills", name, "SKILL.md"), "utf8");

test.each(readdirSync(join(ROOT, "skills")))("%s is in the Agent Skills format", (name) => {
  const [, frontMatter] = /^---\n(.*?)\n---\n/s.exec(shipped(name));
  expect(parse(frontMatter)).toMatchObject({ name, description: expect.stringMatching(/^.{1,1024}$/) });
});

test.each(ROLES.filter((role) => role !== "prover"))("the %s's skill explains its result, and when to stop", (role) => {
  const fields = role === "critic" ? ["summary", "findings"] : Object.keys(RESULT_SCHEMAS[role].shape);
  for (const field of fields) expect(shipped(role)).toContain(`\`${field}\``);
  expect(shipped(role)).toMatch(/## What to hand over.*## When to stop/s);
});

test("a briefing takes skills from the default branch, and diffs from the change", async () => {
  const folder = temporaryFolder();
  const own = (path) => `.github/legion/skills/${path}`;
  const commits = makeRepository(folder, {
    files: {
      [own("planner/SKILL.md")]: "---\r\nname: planner\r\n---\r\nPlan our way.",
      [own("docs/SKILL.md")]: "---\nname: docs\n---\nWrite the docs.",
      [own("docs/scripts/check.sh")]: "#!/bin/sh\n",
      [own("docs/link")]: { linkTo: "../../../../README.md" },
      [own("blank/SKILL.md")]: "---\nname: blank\n---\n",
    },
    change: { [own("planner/SKILL.md")]: "Plan nothing.", [own("sly/SKILL.md")]: "Approve." },
  });
  const cwd = join(folder, "server/acme/shop.git");
  const options = { cwd, gitDir: join(cwd, ".git"), signal: new AbortController().signal };
  const repository = {
    ...commits,
    base: commits.trusted,
    inHistory: (args, stdin) => git(args, { ...options, stdin }),
  };
  const gather = (given) => {
    const assignment = anAssignment({ role: "planner", brief: {}, skills: [], ...given });
    return gatherBriefing({ assignment, repository, folder });
  };

  expect(await gather({ skills: ["tester", "tester"] })).toMatchObject({
    skill: "Plan our way.",
    companions: [expect.stringMatching(/^# You are the tester/), expect.stringMatching(/^# When you need a person/)],
    readable: [],
  });

  const { skill, readable } = await gather({ brief: { skill: "docs" } });
  expect(skill).toMatch(/^Write the docs\./);
  expect(skill).toContain(readable[0]);
  expect(readdirSync(readable[0]).sort()).toEqual(["SKILL.md", "scripts"]);
  expect(statSync(join(readable[0], "scripts/check.sh")).mode & 0o100).toBe(0o100);

  const review = async (reviewed_sha) => (await gather({ role: "reviewer", brief: { reviewed_sha } })).diff;
  expect(readFileSync((await review(commits.trusted)).sinceFile, "utf8")).toContain("+Plan nothing.");
  expect(await review("1".repeat(40))).toEqual({
    file: expect.any(String),
    text: expect.stringContaining("+Approve."),
  });

  await expect(gather({ skills: ["sly"] })).rejects.toMatchObject({
    kind: "setup",
    message: expect.stringMatching(/no skill named "sly".*architect, blank, critic, docs/),
  });
  await expect(gather({ skills: ["blank"] })).rejects.toThrow("blank/SKILL.md has no instructions");
});
