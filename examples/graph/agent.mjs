#!/usr/bin/env node
// A `command` agent that plays every role for the goal in issue.md.
import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { TASKS } from "./tasks.mjs";

const INDEX = "src/index.js";
const MARKER = /^(<{7}|\|{7}|={7}|>{7}).*\n/gm;

const { role, issue, feedback, handoffs } = JSON.parse(readFileSync(process.env.LEGION_ASSIGNMENT, "utf8"));
const filesOf = ({ id }) => [`src/${id}.js`, `test/${id}.test.js`];
const claimOf = ({ call, gives }) => `assert.equal(${call}, ${JSON.stringify(gives)})`;

function architect() {
  const criteria = [TASKS.at(-1).criterion];
  if (handoffs.graph) return { summary: "The remaining tasks still hold.", criteria };
  const tasks = TASKS.map((task) => ({
    id: task.id,
    title: task.title,
    spec: `Add the function \`${task.id}\`.`,
    depends_on: task.depends_on,
    criteria: [task.criterion],
    files: filesOf(task),
  }));
  return { summary: "First dollars, then the tax and the shares side by side, then the receipt.", criteria, tasks };
}

function implement() {
  const task = TASKS.find(({ title }) => title === issue.title);
  if (!task) return beyondTheScript();
  const [source, test] = filesOf(task);
  if (existsSync(source)) {
    if (!task.mistake || !feedback.some((entry) => entry.includes(task.criterion))) return beyondTheScript();
    writeFileSync(source, task.code);
    return { title: task.title, summary: task.mended };
  }
  writeFileSync(source, task.mistake ?? task.code);
  appendFileSync(INDEX, `export { ${task.id} } from "./${task.id}.js";\n`);
  writeFileSync(
    test,
    `import assert from "node:assert/strict";
import { test } from "node:test";
import { ${task.id} } from "../${INDEX}";

test(${JSON.stringify(task.criterion)}, () => {
  ${claimOf(task)};
});
`,
  );
  return { title: task.title, summary: task.summary };
}

function test() {
  const evidence = TASKS.filter(({ criterion }) => handoffs.criteria.includes(criterion)).map((task) => {
    const script = `import("./${INDEX}").then(({ ${task.id} }) => { console.log(${task.call}); ${claimOf(task)} })`;
    const command = `node -e '${script}'`;
    return { criterion: task.criterion, command, passed: spawnSync(command, { shell: true }).status === 0 };
  });
  return { summary: "Called it as a user would, and read what it printed.", evidence };
}

function mediate() {
  const conflicted = readFileSync(INDEX, "utf8");
  if (!conflicted.includes("<<<<<<<")) return beyondTheScript();
  writeFileSync(INDEX, conflicted.replace(MARKER, ""));
  return { summary: `Each side adds an export to \`${INDEX}\`, so both stay.` };
}

function beyondTheScript() {
  return {
    summary: "This is beyond the script.",
    escalation: {
      blocker: "The scripted agent knows only the example goal, and has no answer to this.",
      options: ["Give `legion try` a goal, which real agents work on."],
    },
  };
}

const roles = {
  architect,
  critic: () => ({ summary: "No objection to the graph.", findings: [] }),
  implementer: implement,
  tester: test,
  reviewer: () => ({ summary: "It does what its task asks.", findings: [] }),
  mediator: mediate,
  retro: () => ({ summary: "Nothing to keep." }),
};

writeFileSync(process.env.LEGION_RESULT, JSON.stringify((roles[role] ?? beyondTheScript)()));
