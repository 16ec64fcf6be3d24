import { expect, test } from "vitest";
import { graphFaults } from "../../../app/features/graph/faults.ts";
import { reusedIds, revise, widenings } from "../../../app/features/graph/scope.ts";

const task = (id, depends_on = [], more = {}) => ({ id, title: id, spec: id, depends_on, files: [], ...more });
const obsolete = (...ids) => ids.map((id) => ({ id, reason: "Not needed." }));

test("a task keeps the prerequisites of the obsolete ones that it depended on", () => {
  const graph = { tasks: [task("a"), task("b", ["a"]), task("c", ["b"]), task("d", ["c"])], dropped: [] };
  const { tasks } = revise(graph, { answer: { obsolete: obsolete("b", "c") }, started: [], whole: false });
  expect(tasks).toEqual([task("a"), task("d", ["a"])]);
});

test("an obsolete task's id cannot be used again", () => {
  const graph = { tasks: [task("a")], dropped: obsolete("b") };
  expect(reusedIds(graph, { tasks: [task("a"), task("b")] })).toEqual([expect.stringContaining('"b" was closed')]);
});

test.each([
  { what: "keeps to the approved files", more: { files: ["a.py"] }, wider: false },
  { what: "names another file", more: { files: ["b.py"] }, wider: true },
  { what: "leaves its files to an architect of its own", more: { large: true }, wider: true },
])("a corrective task that $what widens the scope: $wider", ({ more, wider }) => {
  const before = { tasks: [task("a", [], { files: ["a.py"] })], dropped: [] };
  const revised = { ...before, tasks: [...before.tasks, task("mend", [], more)] };
  expect(widenings(revised, { before, approvedFiles: ["a.py"], corrective: true }).length > 0).toBe(wider);
});

test("parallel tasks collide on a file however they spell its path", () => {
  const tasks = [task("a", [], { files: ["src/a.py"] }), task("b", [], { files: ["./src/a.py"] })];
  expect(graphFaults(tasks, { tasks: 9, filesPerTask: 9, deeper: false })).toEqual([expect.stringMatching(/parallel/)]);
});

test.each([
  { change: { criteria: ["It also pays out"] }, wider: true },
  { change: { spec: "Build it, and drop the old tables." }, wider: true },
  { change: { title: "B" }, wider: true },
  { change: { spec: "Build\nit. " }, wider: false },
  { change: { depends_on: ["b"], runner: "quick" }, wider: false },
  { change: { files: ["./src/a.py"] }, wider: false },
  { change: { files: ["src/../setup.py"] }, wider: true },
  { change: { files: ["src2/a.py"] }, wider: true },
])("a re-scope to $change needs approval again: $wider", ({ change, wider }) => {
  const approved = task("a", [], { spec: "Build it.", criteria: ["It adds"] });
  const given = { before: { tasks: [approved], dropped: [] }, approvedFiles: ["src/"], corrective: false };
  expect(widenings({ tasks: [{ ...approved, ...change }], dropped: [] }, given).length > 0).toBe(wider);
});
