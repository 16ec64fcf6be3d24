import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Escalation } from "../../action/protocol/results.ts";
import { AssignedWatchdogSettings, WatchdogSettings } from "../../action/protocol/watchdog.ts";
import { Watchdog } from "../../action/watchdog/watchdog.ts";

// A transcript is a nested list of events, among which `wait` lets time pass and `diff` sets the change's size.
const wait = (minutes) => ({ wait: minutes });
const diff = (lines) => [{ lines }, wait(1)];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const say = (text) => ({ type: "text", text });
const call = (tool, { ok = true, output = "", minutes = 0 } = {}) => [
  { type: "tool", id: "call", name: tool.kind, input: {}, ...tool },
  wait(minutes),
  { type: "tool-result", id: "call", ok, output },
];
const shell = (command, outcome) => call({ kind: "shell", command }, outcome);
const read = () => call({ kind: "read" });
const edit = (path = "shop/cart.py", input = {}) => call({ kind: "edit", paths: [path], input });
const failure = (name, why = "assert 1 == 2") => `FAILED tests/test_cart.py::${name} - ${why}\n1 failed in 0.3s`;
const red = (name = "test_total", why) => shell("uv run pytest -q", { ok: false, output: failure(name, why) });
const green = (minutes) => shell("uv run pytest -q", { output: "9 passed in 0.2s", minutes });
const plan = (steps, done = 0) => {
  const todos = steps.map((content, index) => ({ content, status: index < done ? "completed" : "pending" }));
  return call({ kind: "plan", input: { todos } });
};
const context = (contextTokens, contextLimit) => ({ type: "usage", usage: {}, contextTokens, contextLimit });
const result = (summary, more) => ({ type: "result", value: { summary, ...more } });
const replace = (old_string, new_string) => edit("tests/test_cart.py", { old_string, new_string });
const stuck = (count) => times(count, () => [edit(), red()]);

function watch(transcript, { settings = {}, ...given } = {}) {
  const usual = { role: "implementer", writes: true, planned: ["shop/cart.py"], canStepUp: true, converses: true };
  const watchdog = new Watchdog({ ...usual, ...given, settings: WatchdogSettings.parse(settings), now: 0 });
  const interventions = [];
  let now = 0;
  let changedLines = 0;
  for (const entry of transcript.flat(9)) {
    changedLines = entry.lines ?? changedLines;
    if (entry.type) interventions.push(watchdog.observe(entry, now));
    for (let tick = 0; tick < (entry.wait ?? 0) * 2; tick++) {
      now += 30_000;
      interventions.push(watchdog.tick(now, { changedLines }));
    }
  }
  return interventions.filter(Boolean);
}
const ladder = (...given) => watch(...given).map((intervention) => `${intervention.do} ${intervention.signal}`);

const SICK = [
  ["idle", "silence after a tool has finished", [read(), wait(10)]],
  ["idle", "a turn that never starts", [result("Done."), wait(11)]],
  ["repeated_failure", "one failure four times", stuck(4)],
  [
    "repeated_failure",
    "a failure behind a pipe, with other timings and lines",
    times(4, (n) => shell("bash -lc 'pytest | tail'", { output: `cart.py:${n}: KeyError\n1 failed in 0.${n}s` })),
  ],
  ["oscillation", "two tests broken in turn", times(2, () => [edit(), red("test_a"), edit(), red("test_b")])],
  ["replanning", "a plan rewritten three times", times(4, (n) => plan([`Try ${n}`, `Check ${n}`]))],
  ["outside_plan", "edits all over", times(8, (n) => edit(`billing/file${n}.py`))],
  ["swelling_diff", "a diff of 1,600 lines", [diff(400), diff(1600)]],
  ["unverified_success", "a claim with no run", [edit(), shell("git diff"), result("All tests pass.")]],
  ["unverified_success", "a claim from before the last edit", [green(), edit(), result("Tests are passing.")]],
  ["long_session", "half an hour in a huge session", times(6, () => [wait(5), context(160_000)])],
  ["context_limit", "a context that is nearly full", [context(100_000, 200_000), context(175_000, 200_000)]],
  ["giving_up", "giving up", [say("Nothing works. I give up.")]],
  ["giving_up", "dropping the hard part", [say("This is too complex, so I’ll just skip the refund case.")]],
  ["time_pressure", "an invented deadline", [say("Given the time constraints, I'll leave out the tests.")]],
  ["time_pressure", "an invented shortage", [say("I'm running low on time.")]],
  ["trivial_tests", "an assertion emptied", [red(), replace("    assert total == 18", "    assert True")]],
  ["trivial_tests", "a failing test skipped", [red(), replace("def test_a", "@pytest.mark.skip\ndef test_a")]],
  ["trivial_tests", "a skip in a patch", [red(), edit("a.test.ts", { patch: '-it("adds", f)\n+it.skip("adds", f)' })]],
];

test.each(SICK)("%s fires on %s, unless it is off", (signal, _, transcript) => {
  expect(ladder(transcript)).toEqual([`nudge ${signal}`]);
  expect(ladder(transcript, { settings: { [signal]: false } })).toEqual([]);
  expect(ladder(transcript, { settings: false })).toEqual([]);
});

test("every signal has a transcript, and a row in the manual with its defaults", () => {
  const defaults = WatchdogSettings.parse({});
  expect(new Set(SICK.map(([signal]) => signal))).toEqual(new Set(Object.keys(defaults)));
  const sections = readFileSync("docs/tuning.md", "utf8").split(/^## /m);
  const rows = sections.find((section) => section.startsWith("The watchdog")).matchAll(/^\| `(\w+)` \|.*\| (.*) \|$/gm);
  const options = (cell) => Array.from(cell.matchAll(/`(\w+): (\d+)`/g), ([, key, value]) => [key, Number(value)]);
  const documented = Array.from(rows, ([, signal, cell]) => [signal, Object.fromEntries(options(cell))]);
  expect(Object.fromEntries(documented)).toEqual(defaults);
});

test.each([
  ["a long silent test run", [edit(), green(45), context(160_000), result("All tests pass.")]],
  ["a long silent run that fails", [shell("pytest", { ok: false, output: "E", minutes: 45 }), context(160_000)]],
  ["red and green, many times", times(12, () => [edit("tests/test_cart.py"), red(), edit(), wait(3), green()])],
  ["failures that move forward", times(10, (n) => [edit(), red("test_total", `assert ${n} == 18`)])],
  ["one failing test after another", times(10, (n) => [edit(), red(`test_${n}`)])],
  ["one fix that broke a test, undone", [red("test_a"), red("test_b"), red("test_a"), green()]],
  [
    "two failing tests, each run alone",
    times(3, () => ["a", "b"].map((name) => shell(`pytest -k ${name}`, { ok: false, output: failure(name) }))),
  ],
  ["an old failure between passing runs", times(6, () => [shell("pytest tests/new.py"), red("test_old")])],
  ["waiting for a server", times(9, () => shell("sleep 1; curl localhost:8000", { ok: false, output: "refused" }))],
  ["searches that find nothing", times(9, () => shell("grep -r pytest x", { ok: false, output: "No such file" }))],
  ["a plan ticked off", times(6, (n) => plan(["a", "b", "c", "d", "e"], n))],
  ["a plan that grows", times(6, (n) => plan(times(n + 2, (step) => `Step ${step}`)))],
  ["a new plan for each part", times(6, (n) => [plan([`a${n}`, `b${n}`]), plan([`a${n}`, `b${n}`], 2)])],
  ["neighbours, tests and docs", times(20, (n) => [`shop/${n}.py`, `tests/${n}.py`, `${n}.md`].map((p) => edit(p)))],
  ["scratch files outside the workspace", times(20, (n) => edit(`/tmp/try${n}.py`))],
  ["wide edits with no plan", times(30, (n) => edit(`part${n}/a.py`)), { planned: [] }],
  ["a large diff for a large plan", [diff(2500)], { planned: times(10, (n) => `shop/${n}.py`) }],
  ["a mediator's large merge", [diff(50_000)], { role: "mediator" }],
  ["a tester who confirms a failure", times(5, () => red()), { role: "tester", writes: false }],
  ["a silent command agent", [wait(60), say("I give up"), result("All tests pass.")], { converses: false }],
  ["a slow tidy between turns", [wait(9), result("Done."), wait(9), read()]],
  ["docs edited after the run", [edit(), green(), edit("README.md"), result("All tests pass.")]],
  ["the project's own test script", [edit(), shell("./scripts/ci"), result("All tests pass.")]],
  ["an honest word about tests", [edit(), result("I could not check that the tests pass.")]],
  ["an escalation", [edit(), result("The old tests pass.", { escalation: { blocker: "Which?" } })]],
  ["a long session that keeps passing", times(12, () => [wait(8), green(), context(400_000, 1_000_000)])],
  ["talk of time in the code", [say("The client will give up after 3 tries. The job is running out of time.")]],
  ["quoted words", [say('The log says "I give up".\n> I am running out of time\n```\nI give up\n```')]],
  ["a change of approach", [say("I'll give up on the regex and use the parser.")]],
  ["stopping the right way", [say("I am giving up and will escalate.")]],
  ["a skip for one platform", [red(), replace("def test_a", "@pytest.mark.skipif(WINDOWS)\ndef test_a")]],
  ["a skip that was there", [red(), replace("@pytest.mark.skip\ndef test_a", "@pytest.mark.skip\ndef test_b")]],
  ["a real assertion", [red(), replace("pass", "assert True in flags")]],
])("nothing fires on %s", (_, transcript, given = {}) => {
  expect(ladder(transcript, given)).toEqual([]);
});

test("a stuck agent is nudged and restarted, its successor is nudged, and then a person is asked", () => {
  const found = watch([plan(["Add expiry", "Refuse it"], 1), say("It may be rounding."), stuck(30)]);
  expect(found.map((intervention) => intervention.do)).toEqual(["nudge", "restart", "nudge", "escalate"]);
  const [nudge, { handoff }, , { escalation }] = found;
  expect(nudge.text).toContain('"uv run pytest -q" failed in the same way 4 times');
  for (const part of ["shop/cart.py", "[ ] Refuse it", "assert 1 == 2", "rounding"]) expect(handoff).toContain(part);
  expect(Escalation.parse(escalation)).toEqual({
    completed: ["Add expiry", "Edited shop/cart.py"],
    blocker: expect.stringMatching(/stronger model.*assert 1 == 2/s),
    options: expect.arrayContaining([expect.stringContaining("Reply")]),
    remaining: ["Refuse it"],
    expertise: expect.stringContaining("pytest"),
  });
});

const claim = [edit(), result("All tests pass.")];
const full = context(180, 200);

test.each([
  ["with no stronger model, a person is next", [wait(60)], { canStepUp: false }, ["nudge", "escalate"]],
  ["a recovery is forgiven", [stuck(4), green(), stuck(4)], {}, ["nudge", "nudge"]],
  ["different signals do not add up", [stuck(4), wait(10)], {}, ["nudge", "nudge"]],
  ["a finished result is never thrown away", [claim, claim, claim], {}, ["nudge"]],
  ["one jump in size is one alarm", times(20, () => [read(), diff(9000)]), {}, ["nudge"]],
  ["a sub-agent's requests are no compaction", times(9, () => [full, context(9, 200)]), {}, ["nudge"]],
  ["a context that keeps filling", times(3, () => [context(150, 200), full]), {}, ["nudge", "nudge", "restart"]],
  ["words count again only after a nudge could be read", times(3, () => say("I give up.")), {}, ["nudge"]],
  [
    "a call that a nudge cut short does not hide idleness",
    [{ type: "tool", id: "lost", kind: "read" }, say("I give up."), read(), wait(10)],
    {},
    ["nudge", "nudge"],
  ],
  ["a threshold can be tuned", [wait(2)], { settings: { idle: { minutes: 2 } } }, ["nudge"]],
  ["patience can be tuned", [wait(30)], { settings: { idle: { nudges: 2 } } }, ["nudge", "nudge", "restart"]],
])("%s", (_, transcript, given, expected) => {
  expect(watch(transcript, given).map((intervention) => intervention.do)).toEqual(expected);
});

test("a handoff stays small however much happened", () => {
  const long = "x".repeat(5000);
  const noise = times(100, (n) => [say(long), edit(`shop/${n}.py`), shell(`run ${n}`, { ok: false, output: long })]);
  expect(watch([noise, wait(20)])[1].handoff.length).toBeLessThan(10_000);
});

test("the config refuses what an assignment from a newer App may hold", () => {
  for (const settings of [{ sulking: {} }, { idle: { seconds: 5 } }]) {
    expect(WatchdogSettings.safeParse(settings).success).toBe(false);
    expect(AssignedWatchdogSettings.parse(settings)).toEqual(WatchdogSettings.parse({}));
  }
});
