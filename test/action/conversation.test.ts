import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { answer, GITHUB_TOKEN, temporaryFolder } from "./harness.ts";
import { edit, result, spends, talker, untilAborted, work } from "./in-process.ts";

const beat = (reply) => [200, { cancel: false, ...reply }];
/** A run that hands back no files starts git half as often. */
const READER = { writes: false };
const steering = [{ id: "s1", text: "Use French." }];

test("each model request is preceded by the spend so far, and `stop` hands back the unfinished work", async () => {
  async function* spendthrift(turn) {
    edit(turn, "half.txt", "half");
    for (;;) {
      await turn.permit();
      yield spends(1);
    }
  }
  const heartbeat = ({ usage }) => {
    if (usage.cost_usd === 1) return [503, {}];
    return beat({ stop: usage.cost_usd >= 3 ? "The budget is spent." : undefined });
  };
  const { report, changes, calls } = await work({ scripts: { author: [spendthrift] }, replies: { heartbeat } });
  expect(report).toMatchObject({
    failure: { kind: "budget", message: "The budget is spent." },
    usage: { cost_usd: 3, input_tokens: 3000, output_tokens: 30 },
    will_wait: false,
  });
  expect(changes).toEqual({ "half.txt": "half" });
  expect(calls.upload.map(({ body }) => body)).toMatchObject([{ kind: "session", name: "run-1" }]);
});

test("with the App out of reach, no turn starts before its first answer, and the last allowance is the limit", async () => {
  async function* spendthrift(turn) {
    edit(turn, "half.txt", "half");
    for (;;) {
      yield spends(1);
      await turn.permit();
    }
  }
  const heartbeat = ({ usage }, count) =>
    count < 4 || usage.cost_usd > 1 ? [503, {}] : beat({ allowance_usd: usage.cost_usd === 0 ? 0.5 : 2.5 });
  const { report, changes } = await work({ scripts: { author: [spendthrift] }, replies: { heartbeat } });
  expect(report).toMatchObject({
    failure: { kind: "budget", message: expect.stringContaining("could not be reached") },
    usage: { cost_usd: 4 },
  });
  expect(changes).toEqual({ "half.txt": "half" });
});

test.each([
  { kind: "rate-limit", kept: true },
  { kind: "quota", kept: true },
  { kind: "timeout", kept: true },
  { kind: "agent", kept: false },
])("after a failure of kind $kind, the change and the session are kept: $kept", async ({ kind, kept }) => {
  onTestFinished(() => vi.useRealTimers());
  if (kind === "timeout") vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  async function* cutShort(turn) {
    edit(turn, "half.txt", "half");
    if (kind !== "timeout") yield { type: "error", kind, message: "No more." };
    vi.advanceTimersByTime(60_000);
    await untilAborted(turn);
  }
  const { report, changes, calls } = await work({ scripts: { author: [cutShort] } });
  expect(report.failure.kind).toBe(kind);
  expect([changes, calls.upload.length]).toEqual(kept ? [{ "half.txt": "half" }, 1] : [{}, 0]);
});

test.each([
  { last: result(), report: { outcome: "finished" } },
  { last: result({}), report: { failure: { kind: "result" } } },
])("a bad result is sent back twice at most: $report", async ({ last, report }) => {
  const none = { type: "error", kind: "result", message: "No JSON." };
  const ended = await work({
    assignment: READER,
    scripts: { author: [[none], [result({ summary: 4 })], [last], [result()]] },
  });
  expect(ended.report).toMatchObject(report);
  expect(ended.turns.map(({ prompt }) => prompt)).toEqual(
    [/Say hello/, /^(?!.*Say hello).*No JSON/s, /summary/].map((text) => expect.stringMatching(text)),
  );
});

test("a provider's refusal is reported as it came, and each tool call is one line of the log", async () => {
  const call = { type: "tool", id: "1", name: "Bash", kind: "shell", input: {}, command: `ls\necho ${GITHUB_TOKEN}` };
  const slow = { type: "error", kind: "rate-limit", message: "Slow down.", retryAfterSeconds: 40 };
  const { report, log } = await work({ assignment: READER, scripts: { author: [[call, spends(0.5), slow]] } });
  expect(report).toMatchObject({ failure: { kind: "rate-limit", retry_after_seconds: 40 }, usage: { cost_usd: 0.5 } });
  expect(log).toContain("\n> Bash ls echo ***\n");
});

test.each([
  { text: "half", changes: { "half.txt": "half" }, notes: [] },
  { text: GITHUB_TOKEN, changes: {}, notes: [expect.stringContaining("half.txt holds a secret")] },
])("an escalation carries the unfinished work, unless that is refused", async ({ text, changes, notes }) => {
  const escalation = { blocker: "Which language?" };
  const ended = await work({ run: `printf ${text} > half.txt; ${answer({ escalation })}` });
  expect(ended.report).toMatchObject({ result: { escalation }, notes });
  expect(ended.changes).toEqual(changes);
});

test.each([true, false])("steering reaches a running turn, or else the next (steerable: %s)", async (steerable) => {
  let running = false;
  let heard = [];
  async function* working(turn, session) {
    running = true;
    await turn.permit();
    await turn.permit();
    heard = session.steered;
    yield result();
  }
  const heartbeat = () => beat(running && { steering });
  const { report, turns } = await work({
    steerable,
    assignment: READER,
    scripts: { author: [working, [result()]] },
    replies: { heartbeat },
  });
  const later = turns.slice(1).map(({ prompt }) => prompt);
  expect(steerable ? [heard, later] : [later, heard]).toEqual([[expect.stringContaining("Use French.")], []]);
  expect(report.steered).toEqual(["s1"]);
});

test("a command agent gets the steering that came before it started, and no other", async () => {
  const late = [...steering, { id: "s2", text: "Use Dutch." }];
  const folder = temporaryFolder();
  const heartbeat = () => {
    if (!existsSync(join(folder, "started"))) return beat({ steering });
    writeFileSync(join(folder, "steered"), "");
    return beat({ steering: late });
  };
  const run = `touch "$OUT/started"; until test -e "$OUT/steered"; do sleep 0.02; done
    cp "$LEGION_ASSIGNMENT" given.json; ${answer()}`;
  const { report, changes } = await work({ folder, run, replies: { heartbeat } });
  const french = expect.stringContaining("Use French.");
  expect(JSON.parse(changes["given.json"])).toMatchObject({ prompt: french, feedback: [french] });
  expect(report.steered).toEqual(["s1"]);
});

/** The watchdog quotes the first 160 characters of a command, which here end inside the secret. */
const LEAKY_COMMAND = `pytest ${"a".repeat(136)} ${GITHUB_TOKEN}`;

async function* stuck(turn) {
  edit(turn, "half.txt", "half");
  for (let id = 0; !turn.signal.aborted && id < 100; id++) {
    yield { type: "tool", id: `${id}`, name: "Bash", kind: "shell", input: {}, command: LEAKY_COMMAND };
    yield { type: "tool-result", id: `${id}`, ok: false, output: `FAILED test_a.py::test_a - ${GITHUB_TOKEN}` };
  }
  turn.signal.throwIfAborted();
}

test("a stuck agent is nudged, then replaced by a stronger one, and then a person is asked", async () => {
  const { report, turns, changes } = await work({
    scripts: { author: Array(5).fill(stuck), strong: Array(5).fill(stuck) },
    assignment: { helpers: { stronger: talker("strong") } },
  });
  expect(turns[1]).toMatchObject({ agent: "author", prompt: expect.stringMatching(/^Legion's watchdog/) });
  expect(turns.find(({ agent }) => agent === "strong").prompt).toMatch(/Say hello.*taking over.*pytest/s);
  expect(report).toMatchObject({ stepped_up: true, result: { escalation: { blocker: expect.any(String) } } });
  expect(JSON.stringify([report, turns.map(({ prompt }) => prompt)])).not.toContain(GITHUB_TOKEN.slice(0, 12));
  expect(changes).toEqual({ "half.txt": "half" });
});

test("a nudge that can be steered interrupts nothing, and a stronger agent that cannot start loses no work", async () => {
  const { report, turns, changes } = await work({
    steerable: true,
    scripts: { author: [stuck] },
    assignment: { helpers: { stronger: talker("keyless") } },
  });
  expect(turns).toHaveLength(1);
  expect(report).toMatchObject({
    stepped_up: false,
    result: { escalation: { blocker: expect.stringContaining("ANTHROPIC_API_KEY") } },
  });
  expect(changes).toEqual({ "half.txt": "half" });
});

test.each([false, true])(
  "a silent agent is woken, unless it runs a tool that it has yet to report (%s)",
  async (busy) => {
    onTestFinished(() => vi.useRealTimers());
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "Date"] });
    async function* silent(turn, session) {
      session.runsUnreportedTool = () => busy;
      yield { type: "text", text: "Thinking." };
      vi.advanceTimersByTime(11 * 60_000);
      turn.signal.throwIfAborted();
      yield result();
    }
    const { report, turns } = await work({ scripts: { author: [silent, [result()]] }, assignment: READER });
    expect(turns.slice(1).map(({ prompt }) => prompt)).toEqual(
      busy ? [] : [expect.stringMatching(/^Legion's watchdog/)],
    );
    expect(report.outcome).toBe("finished");
  },
);

test.each([
  { saved: "memory of yesterday", restored: "memory of yesterday", notes: [] },
  { saved: "damaged", notes: [expect.stringContaining("started from the handoffs")] },
  { saved: undefined, notes: [expect.stringContaining("started from the handoffs")] },
])("a session that was saved as $saved is resumed, or the run says why not", async ({ saved, restored, notes }) => {
  const download = () => (saved ? [200, { base64: btoa(saved) }] : [404, { error: "It has expired." }]);
  const { report, turns, calls } = await work({
    scripts: { author: [[result()]] },
    assignment: { ...READER, resume: "run-0" },
    replies: { download },
  });
  expect(calls.download[0].body).toEqual({ run: "run-1", kind: "session", name: "run-0" });
  expect([turns[0].restored, turns[0].prompt.includes("Say hello.")]).toEqual([restored, !restored]);
  expect(report).toMatchObject({ outcome: "finished", notes });
  expect(atob(calls.upload[0].body.base64)).toBe("memory of author");
});
