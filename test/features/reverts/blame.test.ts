import { expect, test } from "vitest";
import { blame } from "../../../app/features/reverts/blame.ts";

const CONCLUSIONS = { "+": "success", x: "failure", c: "cancelled", "?": undefined };

/** One character for each commit, newest first: passed, failed, cancelled, running, or `.` for no run. */
const line = (marks) =>
  [...marks].map((mark, at) => ({
    sha: String(at),
    checks: mark === "." ? [] : [{ name: "test", conclusion: CONCLUSIONS[mark] }],
  }));

test.each([
  { when: "it has failed once", earlier: "+", kind: "rerun" },
  { when: "it has failed twice", earlier: "+", attempt: 2, kind: "guilty" },
  { when: "its second run has not ended", earlier: "+", attempt: 2, over: false, kind: "wait" },
  { when: "the base was red before", earlier: "x", attempt: 2, kind: "clear" },
  { when: "the base was red before a cancelled run", earlier: "cx", kind: "clear" },
  { when: "the commit before is still running", earlier: "?x", kind: "wait" },
  { when: "CI left out the commit before", earlier: ".+", attempt: 2, kind: "guilty" },
  { when: "the run before was cancelled", earlier: "c+", attempt: 2, kind: "unsure" },
  { when: "nothing earlier has a result", earlier: "..", kind: "unsure" },
  { when: "a later commit fails too", earlier: "+", later: "x", kind: "guilty" },
  { when: "a later commit has mended it", earlier: "+", later: "+x", attempt: 2, kind: "clear" },
  { when: "the end of its train is still running", earlier: "+", later: "?x", kind: "wait" },
  { when: "only newer commits are still running", earlier: "+", later: "?x", tipThen: "1", kind: "guilty" },
  { when: "later runs were cancelled", earlier: "+", later: "c", kind: "rerun" },
  { when: "it cannot be run again", earlier: "+", status: true, kind: "unsure" },
])("a red merge is judged $kind when $when", (row) => {
  const { earlier, later = "", tipThen = "0", attempt = 1, over = true } = row;
  const check = { name: "test", workflow: row.status ? undefined : { run: 7, attempt, over } };
  expect(blame(check, { earlier: line(earlier), later: line(later), tipThen }).kind).toBe(row.kind);
});
