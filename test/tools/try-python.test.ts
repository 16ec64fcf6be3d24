import { symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, jsonOf, legion } from "../cli/legion.ts";
import { requireProgram } from "../support/tools.ts";

test("the Python example is merged, judged by real ruff, pyright and pytest", async () => {
  const bin = folderWith();
  for (const name of ["ruff", "pyright", "pytest"]) symlinkSync(requireProgram(name), join(bin, name));
  const PATH = [bin, dirname(process.execPath), process.env.PATH].join(delimiter);
  const run = await legion(["try", "--json"], { env: { PATH } });

  expect(jsonOf(run), run.stderr).toMatchObject({ outcome: "merged", pull_requests: [{ merged: true }] });
  expect(run.stderr).toContain("small Python example");
  expect(run.stderr).toMatch(/test_shares_add_up.*Nothing checks the number of people.*is merged.*docs\/solutions\//s);
  expect(run.stderr).toContain("ruff, pyright and pytest passed");
});
