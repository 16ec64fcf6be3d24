#!/usr/bin/env node
// A `command` agent: it reads its assignment, edits the workspace, and writes its result.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { node } from "./node.mjs";
import { python } from "./python.mjs";

const FINDING = "Nothing checks the number of people";
const LESSON = `# Splitting money

Whole-number division drops the remainder, so 1000 cents split three ways came to 999.

- Hand out the remainder a cent at a time, and test that the shares add up to the total.
- Refuse a count below one before dividing by it.
`;

const { role, feedback, handoffs, lessons_folder } = JSON.parse(readFileSync(process.env.LEGION_ASSIGNMENT, "utf8"));
const project = existsSync(python.source) ? python : node;
const source = readFileSync(project.source, "utf8");
const wasTold = (text) => feedback.some((entry) => entry.includes(text));

function implement() {
  const had = { remainder: project.remainder.test(source), guard: project.guard.test(source) };
  const remainder = had.remainder || wasTold(project.sumTest);
  const guard = had.guard || wasTold(FINDING);
  const start = source.indexOf(project.signature);
  if (start >= 0 && remainder === had.remainder && guard === had.guard) return beyondTheScript();

  const before = start < 0 ? source + project.gap : source.slice(0, start);
  writeFileSync(project.source, before + project.code({ remainder, guard }));
  writeFileSync(project.test, project.tests({ guard }));
  // Each summary replaces the last, so it describes the whole change.
  const summary = [
    "Adds `split`, which gives each person's share of a bill.",
    remainder && "It hands out the leftover cents, so that the shares add up.",
    guard && "It refuses fewer than one person.",
  ];
  return { title: "Split a bill between people", summary: summary.filter(Boolean).join(" ") };
}

function test() {
  const evidence = handoffs.criteria.map((criterion) => {
    const command = /differ/.test(criterion) ? project.evidence.fair : project.evidence.whole;
    return { criterion, command, passed: spawnSync(command, { shell: true }).status === 0 };
  });
  return { summary: "Split 1000 cents between three people, and looked at the shares.", evidence };
}

function review() {
  if (project.guard.test(source)) return { summary: "`split` checks its input before it divides.", findings: [] };
  const line = source.split("\n").findIndex((text) => text.startsWith(project.signature)) + 1;
  const body = "Split between -1 people, a bill comes back as no shares at all. Refuse any count below one.";
  return {
    summary: `${FINDING}.`,
    findings: [{ severity: "critical", title: FINDING, body, path: project.source, line }],
  };
}

function writeLesson() {
  mkdirSync(lessons_folder, { recursive: true });
  writeFileSync(`${lessons_folder}/splitting-money.md`, LESSON);
  return { summary: `Wrote down a lesson in \`${lessons_folder}/splitting-money.md\`.` };
}

function beyondTheScript() {
  return {
    summary: "This is beyond the script.",
    escalation: {
      blocker: "The scripted agent knows only the example issue, and has no answer to this.",
      options: ["Give `legion try` a goal, which real agents work on."],
    },
  };
}

const roles = {
  architect: () => ({
    summary: "The shares must add up to the bill, and differ by a cent at most.",
    criteria: ["The shares add up to the bill.", "No two shares differ by more than one cent."],
  }),
  planner: () => ({
    summary: "Write the tests, then the function.",
    steps: [
      { title: "Test even and uneven splits", files: [project.test] },
      { title: "Add `split`", files: [project.source] },
    ],
  }),
  critic: () => ({ summary: "No objection to the plan.", findings: [] }),
  implementer: implement,
  tester: test,
  reviewer: review,
  retro: writeLesson,
};

writeFileSync(process.env.LEGION_RESULT, JSON.stringify((roles[role] ?? beyondTheScript)()));
