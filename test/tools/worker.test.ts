import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { answer, runAction, temporaryFolder } from "../action/harness.ts";
import { work } from "../action/in-process.ts";
import { openScripted } from "../action/scripted-cli.ts";
import { proveChange } from "../features/proof/bench.ts";
import { openAgent } from "../support/agent-session.ts";

// These wait out real delays, start many processes, or need a machine that allows process namespaces.

const finish = `console.log(JSON.stringify({ type: "finished", message: '{"summary":"Done."}' }))`;

test("a CLI that prints its result and never exits is ended, and the result is taken", async () => {
  const { take } = await openScripted(`${finish}; setInterval(() => {}, 1000)`);
  expect(await take("Go.")).toEqual([{ type: "result", value: { summary: "Done." } }]);
});

test("a command that writes its result and hangs is ended too", async () => {
  const run = `echo '{"summary":"Done."}' > "$LEGION_RESULT"; sleep 600`;
  const { take } = await openAgent({ agent: { name: "slow", cli: "command", run } });
  expect((await take("Go.")).at(-1)).toEqual({ type: "result", value: { summary: "Done." } });
});

test.each([
  { reply: [409, { error: "Another run has it." }], code: 1, says: "Another run has it." },
  {
    reply: [200, { token: "unused", heartbeat_seconds: 1, assignment: null, reason: "Closed." }],
    code: 0,
    says: "Closed.",
  },
])("a job with no assignment fetches nothing: $says", async ({ reply, code, says }) => {
  const ended = await runAction({ run: answer(), replies: { claim: () => reply } });
  expect(ended).toMatchObject({ code, report: undefined, log: expect.stringContaining(says) });
  expect(existsSync(join(ended.folder, "workspace"))).toBe(false);
});

test("a missing permission is named", async () => {
  const { code, log } = await runAction({ run: answer(), env: { ACTIONS_ID_TOKEN_REQUEST_URL: "" } });
  expect([code, log]).toEqual([1, expect.stringMatching(/::error::.*`id-token: write`/)]);
  const { report } = await work({ run: answer(), inputs: { repositoryUrl: `file://${temporaryFolder()}` } });
  expect(report.failure).toEqual({ kind: "setup", message: expect.stringContaining("`contents: read`") });
});

test("a package's own runner is found, and runs in its folder", async () => {
  const base = { "web/package.json": '{"scripts": {"test": "node --test"}}' };
  const edits = {
    "web/a.js": "exports.a = 1;",
    "web/a.test.js": 'require("node:assert").equal(require("./a.js").a, 1);',
  };
  const { kind, proof } = await proveChange({ base, edits });
  expect([kind, proof.suites[0].head.command]).toEqual(["proved", "node --test a.test.js"]);
});

/** Here the test's own process plays the action's. */
const SEES_ACTION = `test -d /proc/${process.pid}`;

test("the change's tests cannot see the action's process", async () => {
  const edits = { a: "2", "a.t": `! ${SEES_ACTION} && grep 2 a` };
  const { kind } = await proveChange({ base: { a: "1" }, edits, tdd: { command: "sh", tests: ["*.t"] } });
  expect(kind).toBe("proved");
});

test.each([
  { where: "on the default branch", sees: "yes" },
  { where: "on a branch", change: { a: "1" }, sees: "no" },
  { where: "on a branch, where it names sudo", change: { a: "1" }, before: ": sudo true; ", sees: "yes" },
])("set-up $where sees the action's process: $sees", async ({ change, before = "", sees }) => {
  const command = `${before}echo "SEES=$(${SEES_ACTION} && echo yes || echo no)" >> "$GITHUB_ENV"`;
  const { changes } = await work({
    change,
    run: `printf $SEES > sees; ${answer()}`,
    assignment: { setup: { commands: [command], env: {}, secrets: [] } },
  });
  expect(changes).toEqual({ sees });
});
