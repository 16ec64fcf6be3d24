import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, git, jsonOf, legion } from "../cli/legion.ts";
import { PROJECTS } from "../features/onboarding/projects.ts";
import { requireProgram } from "../support/tools.ts";

const INIT = ["init", "--app-url", "https://legion.example.com/", "--source", "acme/legion@v1", "--json"];

function uncommitted(files) {
  const dir = folderWith(files);
  git(dir, "init", "--quiet");
  return dir;
}

test.each(Object.keys(PROJECTS))("legion init on the %s project writes valid files, once", async (name) => {
  const cwd = uncommitted(PROJECTS[name]);
  const { written } = jsonOf(await legion(INIT, { cwd }));
  expect(written).toHaveLength(["uv", "poetry"].includes(name) ? 3 : 2);
  expect(jsonOf(await legion(["config", "check", "--json"], { cwd })).ok).toBe(true);
  const linted = spawnSync(requireProgram("actionlint"), written.slice(1), { cwd, encoding: "utf8" });
  expect(linted.status, linted.stdout + linted.stderr).toBe(0);

  for (const path of written) writeFileSync(join(cwd, path), "# mine\n");
  expect(jsonOf(await legion(INIT, { cwd }))).toEqual({ written: [], kept: written });
  for (const path of written) expect(readFileSync(join(cwd, path), "utf8")).toBe("# mine\n");
});

test("legion init finds the root, respects a .yaml config, and writes through no link", async () => {
  const root = uncommitted({ ".github/legion.yaml": "", "src/a.txt": "" });
  mkdirSync(join(root, ".github/workflows"));
  symlinkSync("../../elsewhere", join(root, ".github/workflows/legion.yml"));
  const { kept } = jsonOf(await legion(INIT, { cwd: join(root, "src") }));
  expect(kept).toEqual([".github/legion.yaml", ".github/workflows/legion.yml"]);
  expect(existsSync(join(root, "elsewhere"))).toBe(false);
});

test.each([
  [["init"], "--app-url"],
  [[...INIT, "--source", "legion"], "owner/name@ref"],
  [[...INIT, "--repo", "missing"], "There is no folder"],
])("legion %j is a wrong call, and writes nothing", async (args, says) => {
  const cwd = uncommitted();
  expect(await legion(args, { cwd })).toMatchObject({ status: 2, stderr: expect.stringContaining(says) });
  expect(existsSync(join(cwd, ".github"))).toBe(false);
});

test("legion config schema prints the schema", async () => {
  expect(jsonOf(await legion(["config", "schema", "--json"])).properties).toHaveProperty("limits");
});
