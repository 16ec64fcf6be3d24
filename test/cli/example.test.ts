import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, jsonOf, legion } from "./legion.ts";

test("where ruff cannot run, the Node example is merged after a failed check and a blocking review", async () => {
  const bin = folderWith({ ruff: "#!/bin/sh\nexit 127\n" });
  chmodSync(join(bin, "ruff"), 0o755);
  const run = await legion(["try", "--json"], { env: { PATH: bin + delimiter + process.env.PATH }, asInstalled: true });

  const result = jsonOf(run);
  expect(result, run.stderr).toMatchObject({ outcome: "merged", pull_requests: [{ merged: true }], cost_usd: 0 });
  expect(run.status).toBe(0);
  const roles = result.runs.map(({ role }) => role);
  // The gates work side by side, so their order varies, and so does how many a failure cuts short.
  expect(roles).toEqual(expect.arrayContaining(["prover", "tester", "reviewer", "retro"]));
  expect(roles.filter((role) => role === "implementer")).toHaveLength(3);
  expect(run.stderr).toMatch(/needs ruff.*Node example.*agents are scripted/s);
  expect(run.stderr).toMatch(/test failed.*Nothing checks the number of people.*is merged.*docs\/solutions\//s);
});
