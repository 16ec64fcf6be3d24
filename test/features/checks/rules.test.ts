import { expect, test } from "vitest";
import { toldToMend } from "../../../app/features/checks/base-failure.ts";
import { readChecks } from "../../../app/features/checks/github.ts";
import { judgeChecks, requirementsOf } from "../../../app/features/checks/required.ts";
import { receiptComment } from "../../../app/features/landing/receipt-wording.ts";
import { Config, parseConfig } from "../../support/product.ts";

const ACTIONS = { app: "github-actions", appId: 15368 };
const run = (name, by = ACTIONS) => ({ id: 1, kind: "run", name, by, source: by.app, conclusion: "success" });
const status = (name, by) => ({ ...run(name, by), kind: "status" });
const web = { name: "eslint", paths: ["web/", "!**/*.md"] };

test.each([
  { when: "Actions reports it", checks: [run("ci / pytest (3.12)")], absent: [] },
  { when: "another app reports it", checks: [run("pytest", { app: "other" })], absent: ["pytest"] },
  { when: "a person has the app's name", checks: [status("pytest", { user: "github-actions" })], absent: ["pytest"] },
  {
    when: "its own app posts a status",
    required: [{ name: "build", app: "circleci" }],
    checks: [status("build", { app: "circleci" })],
    absent: [],
  },
  {
    when: "the checks are Legion's own",
    required: ["legion/ready"],
    ofBranch: [{ name: "legion/review" }],
    absent: [],
  },
  {
    when: "a rule binds it to another app",
    ofBranch: [{ name: "scan", appId: 7 }],
    checks: [run("pytest"), run("scan")],
    absent: ["scan"],
  },
  {
    when: "a rule names one leg of a matrix",
    ofBranch: [{ name: "pytest (3.13)" }],
    checks: [run("pytest (3.12)"), run("pytest (3.13)", { app: "other" })],
    absent: ["pytest (3.13)"],
  },
  { when: "its paths are touched", required: [web], paths: ["web/.config/a.js"], absent: ["eslint"] },
  { when: "only excluded paths are touched", required: [web], paths: ["web/a.md", "website/a.js"], absent: [] },
  { when: "a rule names a check out of scope", required: [web], ofBranch: [{ name: "eslint" }], absent: [] },
  { when: "the list of paths is cut short", required: [web], complete: false, absent: ["eslint"] },
])("Legion waits for $absent when $when", (row) => {
  const { required = ["pytest"], ofBranch = [], checks = [], paths = [], complete = true } = row;
  const config = Config.parse({ checks: { required } });
  const wanted = requirementsOf({ config, ofBranch, touched: () => ({ paths, complete }) });
  expect(judgeChecks(wanted.required, checks).absent.map(({ name }) => name)).toEqual(row.absent);
});

test("a worker's job is no check, whatever it is named", async () => {
  const job = (id) => ({ id, name: "pytest", app: { slug: "github-actions" }, check_suite: { id } });
  const workflow = (id, file) => ({ id, check_suite_id: id, path: `.github/workflows/${file}` });
  const rest = {
    checks: { listForRef: [job(1), job(2)] },
    actions: { listWorkflowRunsForRepo: [workflow(1, "legion.yml"), workflow(2, "ci.yml")] },
    repos: { listCommitStatusesForRef: [] },
  };
  expect(await readChecks({ octokit: { rest, paginate: async (list) => list } }, "sha")).toMatchObject([{ id: 2 }]);
});

test.each([
  { entry: "{ name: a, path: [web] }", says: "paths" },
  { entry: "{ name: a, app: x, user: y }", says: "not both" },
  { entry: "{ name: a, app: GitHub Actions }", says: "github-actions" },
  { entry: "'ruff, pytest'", says: "has a comma" },
])("the required check $entry is refused", ({ entry, says }) => {
  const { errors } = parseConfig(`checks:\n  required:\n    - ${entry}\n`);
  expect(errors).toMatchObject([{ line: 3, message: expect.stringContaining(says) }]);
});

const [paused, retry, seen] = [{ kind: "paused", checks: ["a"] }, { kind: "command", name: "retry" }, { kind: "seen" }];

test.each([
  { when: "during the pause, and holds for later heads", ledger: [paused, retry, seen], told: ["a"] },
  { when: "before the pause", ledger: [retry, paused], told: [] },
  { when: "after the pause ended by itself", ledger: [paused, seen, retry], told: [] },
])("a retry $when sets the task to mend $told", ({ ledger, told }) => {
  expect(toldToMend(ledger)).toEqual(told);
});

test.each([1, 200])("a receipt of %i long criteria fits one comment, stays text, and its JSON parses", (size) => {
  const text = `@everyone <!-- legion:status --> \`\`\` | ${"word ".repeat(300)}`;
  const evidence = Array(size).fill({ label: text, url: "javascript:alert(1)" });
  const comment = receiptComment({
    pull_request: { head: "a" },
    merge: { commit: "b", by: "writer", base: "as-checked" },
    requirements: { url: "https://example.com", criteria: Array(size).fill(text), approved_by: [] },
    gates: [{ name: "test", outcome: "passed", reason: "Fine.", evidence }],
    overrules: [{ gate: "review", what: "A finding", by: "admin", why: "Known" }],
    flaky_checks: [],
    confinement: [],
    models: [],
    cost_usd: 0,
    estimated_models: [],
  });
  expect(comment.length).toBeLessThan(60_000);
  expect(comment).not.toMatch(/<!-- legion:|javascript:|^- @everyone/m);
  const json = JSON.parse(/```json\n(.*)\n```/s.exec(comment)[1]);
  expect(json.requirements.criteria[0]).toContain(text.slice(0, 50));
  expect(json.overrules).toHaveLength(1);
});
