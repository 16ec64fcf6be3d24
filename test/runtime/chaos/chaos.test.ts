import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { checkHistory } from "./checker.js";
import { runChaos } from "./run.js";

let dir: string;
let run: Awaited<ReturnType<typeof runChaos>>;
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), "legion-chaos-"));
  run = await runChaos({ dir, tasks: 3, seed: 1, harshness: 2 });
}, 180_000);
afterAll(() => rm(dir, { recursive: true, force: true, maxRetries: 3 }));

test("under faults no task is lost, no gate is passed over and nothing is done twice", () => {
  expect(checkHistory(run.history)).toEqual({ lost: [], forbidden: [], doubled: [] });
  const spared = Object.keys(run.faults).filter((name) => run.faults[name] === 0);
  expect(spared).toEqual(["freezes"]);
});

const without = (unwanted) => (history) => history.filter((entry) => !unwanted(entry));
const twice = (kind) => (history) => [...history, { ...history.find((entry) => entry.kind === kind), id: -1 }];
const beforeMerge = (line) => (history) =>
  history.flatMap((each) =>
    each.kind === "merge" ? [{ kind: "comment", on: each.pull, by: "writer", line }, each] : each,
  );
const changing = (kind, change) => (history) =>
  history.map((each) => (each.kind === kind ? { ...each, ...change } : each));
const landingPast = (path) => (history) =>
  history.map((each) =>
    each.kind === "merge" ? { ...each, candidates: [{ sha: each.sha, untested: [{ path, text: "" }] }] } : each,
  );

test.each([
  ["lost", "neither merged nor called off", without(({ kind }) => kind === "merge")],
  ["forbidden", "without a passing test", changing("check", { conclusion: "skipped" })],
  ["forbidden", "without a passing legion/review", without(({ name }) => name === "legion/review")],
  ["forbidden", "on its head", changing("merge", { sha: "another" })],
  ["forbidden", "with no review", without(({ kind }) => kind === "reviewed")],
  ["forbidden", "with no approval", without(({ by }) => by === "writer")],
  ["forbidden", "with no approval of that content", changing("merge", { text: "SOUND, and changed since" })],
  ["forbidden", "CI or the reviewer refuses", changing("merge", { text: "UNSAFE" })],
  ["forbidden", "with no review", changing("reviewed", { shown: "another draft" })],
  ["forbidden", "after it was rejected", beforeMerge("/legion reject No")],
  ["forbidden", "after it was cancelled", beforeMerge("/legion cancel")],
  ["forbidden", "onto a base that its checks did not run with", landingPast("tasks/19/task_99.py")],
  ["forbidden", "onto a base that its checks did not run with", landingPast("requirements.txt")],
  ["forbidden", "its receipt does not state", landingPast("note.md")],
  ["forbidden", "fails together", changing("merge", { clashes: true })],
  ["doubled", "a pull request", twice("pull")],
  ["doubled", "a review", twice("review")],
  ["doubled", "a merge", twice("merge")],
  ["doubled", "the comment", twice("comment")],
])("the checker finds what is planted in that history: %s, %s", (list, words, plant) => {
  expect(checkHistory(plant(run.history))[list].join()).toContain(words);
});
