import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { gitEnvironment } from "../../app/sandbox/github/git/program.ts";
import { aGitHub, at, statusOf } from "./github-fixture.ts";

async function cloneOf({ dir, repository, github }, branch) {
  const cwd = join(dir, "clone");
  const options = { env: { ...gitEnvironment(), GIT_TERMINAL_PROMPT: "0" } };
  const identity = ["-c", "user.name=Writer", "-c", "user.email=writer@example.com"];
  await promisify(execFile)("git", ["clone", "--branch", branch, repository.gitUrl, cwd], options);
  const git = async (...args) =>
    (await promisify(execFile)("git", [...identity, ...args], { ...options, cwd })).stdout.trim();
  const push = (user, refspec) => git("push", repository.gitUrl.replace("//", `//x:${github.tokens[user]}@`), refspec);
  return { cwd, git, push };
}

test("a writer's push has moved the pull request by the time it returns", async () => {
  const world = await aGitHub({ rules: [{ type: "pull_request" }] });
  const { pull } = await world.openPull();
  const { cwd, git, push } = await cloneOf(world, "work/1");
  writeFileSync(join(cwd, "a.txt"), "pushed\n");
  await git("commit", "-am", "Push");

  await expect(push("reader", "HEAD")).rejects.toThrow("403");
  await expect(push("writer", "HEAD:main")).rejects.toThrow("rejected");
  await push("writer", "HEAD");
  expect(world.github.deliveries.slice(-2)).toMatchObject([
    { event: "push", payload: { commits: [{ modified: ["a.txt"] }] } },
    { event: "pull_request", payload: { action: "synchronize", after: await git("rev-parse", "HEAD") } },
  ]);
  await push("admin", "HEAD:main");
  expect((await world.app.pulls.get(pull)).data.merged).toBe(true);
});

test("commits made through the API are sound, and a copy keeps their history", async () => {
  const world = await aGitHub();
  const sha = await world.commit("main", { "src/b.txt": null, "lib.txt": "b\n", "lib/é x.txt": "é\n", "lib-a": "a" });
  const { cwd, git } = await cloneOf(world, "main");
  await git("fsck", "--strict");
  await git("gc", "--quiet");
  await world.github.createRepository({ fullName: "acme/copy", from: { gitDir: cwd }, defaultBranch: "trunk" });
  const copy = { owner: "acme", repo: "copy" };

  expect((await world.app.repos.getCommit({ ...copy, ref: "trunk" })).data).toMatchObject({
    sha,
    files: [
      { filename: "lib-a", status: "added", additions: 1 },
      { filename: "lib.txt", status: "renamed", previous_filename: "src/b.txt" },
      { filename: "lib/é x.txt", patch: "@@ -0,0 +1 @@\n+é" },
    ],
  });
  const raw = await world.app.repos.getContent({ ...copy, path: "lib/é x.txt", mediaType: { format: "raw" } });
  expect(raw.data).toBe("é\n");
  expect(await statusOf(world.app.repos.getContent({ ...copy, path: "src" }))).toBe(404);
});

test("Git Data refuses what GitHub refuses, and signs only commits with no author", async () => {
  const { app, commit, tip } = await aGitHub();
  const start = await tip("main");
  const sha = await commit("side", { "c.txt": "c" });
  const { data } = await app.git.createTree({ ...at, tree: [{ path: "only", mode: "100755", content: "" }] });
  const author = { name: "Writer", email: "writer@example.com" };

  expect(data.tree).toMatchObject([{ path: "only", mode: "100755" }]);
  expect(await statusOf(commit("side", { absent: null }))).toBe(422);
  expect(await statusOf(commit("side", { "../outside": "x" }))).toBe(422);
  for (const ref of ["refs/heads/side", "refs/heads/side/inner", "refs/heads/../../config"])
    expect(await statusOf(app.git.createRef({ ...at, ref, sha }))).toBe(422);
  expect(await statusOf(app.git.updateRef({ ...at, ref: "heads/side", sha: start }))).toBe(422);
  expect((await app.git.getCommit({ ...at, commit_sha: sha })).data.verification.verified).toBe(true);
  expect((await app.git.createCommit({ ...at, tree: data.sha, message: "m", author })).data.verification.verified).toBe(
    false,
  );
});
