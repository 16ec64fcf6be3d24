import { expect, test } from "vitest";
import { setSwitch, switchesFor } from "../../app/store/switches.ts";
import { place } from "./places.ts";

/** Each move is `who state`, and may end in the second at which it was said, or in what the page showed. */
test.each([
  ["a kill tightens the operator's pause", ["cli paused", "mina killed"], "killed by mina"],
  [
    "undoing that kill leaves the operator's pause",
    ["cli paused", "mina killed", "mina on"],
    "paused by cli",
    "kill is undone",
  ],
  [
    "and that pause is still the operator's",
    ["cli paused", "mina killed", "mina on", "mina on"],
    "paused by cli",
    "only they",
  ],
  ["the operator lifts both", ["cli paused", "mina killed", "cli on", "mina killed", "mina on"], "on"],
  ["so does an operator on the dashboard", ["cli paused", "mina killed", "admin on"], "on"],
  [
    "the operator's pause waits beneath a kill",
    ["mina killed", "cli paused", "mina on"],
    "paused by cli",
    "kill is undone",
  ],
  ["a pause does not loosen a kill", ["mina killed", "omar paused"], "killed by mina", "does not loosen"],
  ["nor does the operator's", ["cli killed", "cli paused"], "killed by cli", "does not loosen"],
  ["a second kill does not take the operator's over", ["cli killed", "mina killed"], "killed by cli", "already killed"],
  ["the operator takes a kill over", ["mina killed", "cli killed", "mina on"], "killed by cli", "only they"],
  ["a stale Resume leaves a newer kill", ["mina killed", "omar on paused"], "killed by mina", "since you saw"],
  ["a Resume that saw the kill undoes it", ["mina killed", "omar on killed"], "on"],
  ["a kill that is read after a later pause holds", ["mina paused 20", "omar killed 10"], "killed by omar"],
  [
    "but not if it was resumed in between",
    ["mina on 15", "mina paused 20", "omar killed 10"],
    "paused by mina",
    "later command",
  ],
  ["a pause that is read after a later resume is void", ["mina on 20", "omar paused 10"], "on", "later command"],
])("%s", async (_rule, moves, expected, told = undefined) => {
  const { db } = await place().open();
  let refusal = "";
  for (const [who, state, more] of moves.map((move) => move.split(" "))) {
    const by = who === "cli" ? "operator cli" : who;
    const context = Number(more) ? { said: [Number(more), 1] } : { seen: more };
    const asked = { scope: { repoId: 1 }, state, by, asOperator: who === "admin", ...context };
    refusal = await setSwitch({ db, clock: Date, wake() {} }, asked);
  }
  const [held] = await switchesFor(db, { id: 1, repo_id: 1 });
  expect(held ? `${held.state} by ${held.set_by.replace("operator ", "")}` : "on").toBe(expected);
  expect(refusal).toEqual(told && expect.stringContaining(told));
});
