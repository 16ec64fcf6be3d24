import { readdirSync } from "node:fs";
import { Octokit } from "@octokit/rest";
import { expect, test } from "vitest";
import { eventually, folderWith, git, jsonOf, start } from "./legion.ts";
import { configFor, project } from "./project.ts";

test("on a shallow clone with --no-ci, a client opens an issue and reports the check that lets it merge", async () => {
  const origin = project(`${configFor("write", "implement, checks, merge")}checks: { required: [build] }\n`);
  git(origin, "commit", "--quiet", "--allow-empty", "--message", "More history");
  const dir = folderWith();
  git(dir, "clone", "--quiet", "--depth=1", `file://${origin}`, ".");
  const { child, seen, ended } = start(["sandbox", "--repo", dir, "--no-ci", "--json"]);
  await eventually(() => seen.stdout).toContain("\n");
  const ready = jsonOf(seen);
  expect(Object.keys(ready)).toEqual(["github_api", "git_url", "repo", "linear_api", "app_url", "tokens"]);
  expect(Object.keys(ready.tokens)).toEqual(["admin", "writer", "reader", "ci", "linear"]);

  const [owner, repo] = ready.repo.split("/");
  const [writer, ci] = ["writer", "ci"].map(
    (who) => new Octokit({ baseUrl: ready.github_api, auth: ready.tokens[who] }),
  );
  const pulls = async () => (await writer.rest.pulls.list({ owner, repo, state: "all" })).data;
  await writer.rest.issues.create({ owner, repo, title: "Say hello", labels: ["legion"] });
  await eventually(pulls).toMatchObject([{ base: { ref: "trunk" }, merged_at: null }]);
  const [{ head }] = await pulls();
  await ci.rest.checks.create({ owner, repo, name: "build", head_sha: head.sha, conclusion: "success" });
  await eventually(pulls).toMatchObject([{ merged_at: expect.any(String) }]);

  const clone = folderWith();
  git(clone, "clone", "--quiet", ready.git_url, ".");
  expect(git(clone, "show", "trunk:greeting.txt")).toBe("hello");

  child.kill("SIGTERM");
  const run = await ended;
  expect(run.status).toBe(0);
  expect(jsonOf(run)).toEqual(ready);
  expect(readdirSync(run.temp)).toEqual([]);
  expect(git(dir, "for-each-ref", "--format=%(refname:short)", "refs/heads")).toBe("trunk");
});
