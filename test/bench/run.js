// Runs every *.bench.js beside this file, or those named: `npm run bench -- worker`.
// What follows `replay` or `throughput` is its own arguments, which it gets as `args`.
//
// A bench's default export is `async ({ report, folder }) => {}`. `folder` is its own, and is removed afterwards.
// `report({ name, value, unit, atMost | atLeast, baseline: { name, value } })` prints one figure. Times vary with the
// machine, so each is set against a baseline that was measured in the same run.
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";

const SUFFIX = ".bench.js";

const shown = (value) => (Number.isInteger(value) || value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

function report({ name, value, unit = "", atMost, atLeast, baseline }) {
  const met = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  const amount = (number) => `${shown(number)} ${unit}`.trim();
  const parts = [
    `${name}: ${amount(value)}`,
    atMost !== undefined && `target at most ${amount(atMost)}`,
    atLeast !== undefined && `target at least ${amount(atLeast)}`,
    baseline && `${shown(value / baseline.value)}× ${baseline.name} (${amount(baseline.value)})`,
  ];
  console.log(`  ${met ? "ok    " : "MISSED"} ${parts.filter(Boolean).join("; ")}`);
  if (!met) process.exitCode = 1;
}

const files = (await readdir(import.meta.dirname)).filter((file) => file.endsWith(SUFFIX));
const known = files.map((file) => file.slice(0, -SUFFIX.length)).sort();
const asked = process.argv.slice(2);
const takesArgs = asked.findIndex((name) => name === "replay" || name === "throughput");
const args = takesArgs < 0 ? [] : asked.splice(takesArgs + 1);
const unknown = asked.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`There is no bench named ${unknown.join(", ")}. Choose from: ${known.join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.version} on ${cpus().length} × ${cpus()[0]?.model.trim()}`);
for (const name of asked.length > 0 ? asked : known) {
  console.log(`\n${name}`);
  const folder = await mkdtemp(join(tmpdir(), "legion-bench-"));
  try {
    const { default: bench } = await import(`./${name}${SUFFIX}`);
    await bench({ report, folder, args });
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
