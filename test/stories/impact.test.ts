import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { temporaryFolder } from "../action/harness.ts";
import { startWorld } from "../support/world.ts";

/** It plans for the file that the issue is about, and adds a caller only when the feedback names one. */
const AGENT = `
cp "$LEGION_ASSIGNMENT" "$OUT/$(ls "$OUT" | wc -l | tr -d ' ').json"
if grep -q '"role": "critic"' "$LEGION_ASSIGNMENT"; then
  echo '{"summary": "Sound.", "findings": []}' > "$LEGION_RESULT"
else
  caller=$(grep -o 'Impact analysis: The plan breaks rate, and leaves out [a-z/.]*' "$LEGION_ASSIGNMENT" | head -1 | cut -d' ' -f10)
  files='"shop/tax.py"'\${caller:+', "'$caller'"'}
  echo '{"summary": "A rate by country.", "impact": "none", "breaks": ["rate"], "steps": [{"title": "Rates", "files": ['$files']}]}' > "$LEGION_RESULT"
fi`;

test("a plan overlooks a caller, the analysis flags it, and the revised plan covers it", async () => {
  const out = temporaryFolder();
  const world = await startWorld({
    config: {
      agents: { author: { cli: "command", run: "sh ./agent.sh", family: "north" } },
      pipeline: ["plan"],
      env: { OUT: out },
    },
    files: {
      "agent.sh": AGENT,
      "shop/tax.py": "def rate(): ...\ndef label(): ...\n",
      "shop/invoice.py": "from shop import tax\ndef due(): return tax.rate()\n",
      "shop/receipt.py": "from shop.tax import label\n",
    },
    runner: (context) => processRunner({ ...context, checks: {}, secrets: {} }),
  });
  const { issue } = await world.start({
    title: "Tax by country",
    body: '```\n  File "/srv/app/shop/invoice.py", line 40, in due\nKeyError: "FR"\n```',
  });

  const runs = readdirSync(out).map((name) => JSON.parse(readFileSync(join(out, name), "utf8")));
  expect(runs.map(({ role }) => role)).toEqual(["planner", "critic", "planner", "critic"]);
  expect(runs[0].prompt).toMatch(/# The stack trace.*shop\/invoice.py:2 in due \(line 40 in the log\).*Changed in/s);
  expect(runs[1].prompt).toMatch(/# Impact analysis.*It cannot see.*warning: The plan breaks rate/s);
  expect(runs[2].feedback).toEqual([expect.stringMatching(/leaves out shop\/invoice.py\n.*invoice.py:2 in due/)]);
  const plans = (await issue.fromLegion()).filter((body) => body.includes("### Plan"));
  expect(plans).toEqual([expect.stringContaining("`shop/tax.py`, `shop/invoice.py`")]);
  expect(plans[0]).not.toMatch(/leaves out|receipt/);
}, 60_000);

test("a planner may say why a caller is unaffected, and that uses up no round", async () => {
  const finding = { kind: "caller", severity: "warning", path: "b.py", title: "b.py imports @acme/all", body: "" };
  const planner = ({ turn }) => ({
    summary: turn === 1 ? "Change a." : "b.py uses only what stays.",
    steps: [{ title: "Change a", files: ["a.py"] }],
    impact: { dependants: ["b.py"], tests: [], findings: [finding] },
  });
  const world = await startWorld({ config: { pipeline: [{ plan: { rounds: 1 } }] }, agents: { planner } });
  const { issue } = await world.start();

  expect(world.runs().map(({ role }) => role)).toEqual(["planner", "critic", "planner", "critic"]);
  expect(await issue.status()).toContain("Legion: finished");
  const plan = (await issue.fromLegion()).find((body) => body.includes("### Plan"));
  expect(plan).toMatch(/b.py uses only what stays.*b.py imports/s);
  expect(plan).not.toContain(" @acme/all");
});
