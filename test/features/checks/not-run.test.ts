import { expect, test } from "vitest";
import { resultsThatStand } from "../../../app/features/checks/not-run.ts";
import { inScope } from "../../../app/features/checks/required.ts";
import { pullJobs } from "../../../app/features/checks/workflows/jobs.ts";

const PARTS = ["api", "web"];
const fileOf = (part) => `.github/workflows/${part}.yml`;
const JOBS = pullJobs(
  Object.fromEntries(PARTS.map((part) => [fileOf(part), `on: {push: {paths: [${part}/**]}}\njobs: {test: {}}`])),
);
const runsOf = (ends) =>
  Object.entries(ends).map(([part, conclusion], id) => {
    const workflow = { path: fileOf(part), event: "push", over: true };
    return { id, name: "test", source: part, by: {}, workflow, conclusion };
  });

test.each([
  { when: "the other's paths change", api: "failure", changed: "web/a.js", now: { web: "success" }, stands: ["api"] },
  { when: "it has run again", api: "failure", changed: "api/a.py", now: { api: "success" }, stands: [] },
  { when: "its run has yet to appear", api: "success", changed: "api/a.py", now: {}, stands: [] },
  { when: "neither's paths change", api: "success", changed: "README.md", now: {}, stands: ["api", "web"] },
])("of two workflows with a job of one name, after a $api $stands stands when $when", (given) => {
  const facets = {
    ciJobs: () => JOBS,
    pathsBetween: () => ({ complete: true, paths: [given.changed] }),
    checks: (sha) => runsOf(sha === "old" ? { api: given.api, web: "success" } : given.now),
  };
  const context = {
    pull: { head: "new" },
    ledger: [{ kind: "seen", sha: "old" }],
    see: (name, ...args) => facets[name](...args),
  };
  const required = PARTS.map((part) => ({ name: "test", paths: [`${part}/**`] }));
  expect([...new Set(resultsThatStand(context, required).map(({ source }) => source))]).toEqual(given.stands);
});

test.each([
  { patterns: ["src/**", "!src/gen/**", "src/gen/kept/**"], path: "src/gen/kept/a.py", covered: true },
  { patterns: ["src/**", "!src/gen/**", "src/gen/kept/**"], path: "src/gen/a.py", covered: false },
  { patterns: ["!**/*.md", "web"], path: "web/README.md", covered: false },
  { patterns: ["!docs"], path: "a.py", covered: true },
])("$patterns covers $path: $covered", ({ patterns, path, covered }) => {
  expect(inScope(patterns)(path)).toBe(covered);
});
