import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { eventually, folderWith, git, jsonOf, legion, start } from "./legion.ts";
import { configFor, project } from "./project.ts";

test("a goal's result arrives as one new branch, and nothing else in the repository changes", async () => {
  const dir = project(configFor("write", "implement, checks, approve-merge, merge"));
  writeFileSync(join(dir, "draft.txt"), "not committed");
  git(dir, "add", "draft.txt");
  const state = () => [
    git(dir, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
    readFileSync(`${dir}/.git/index`),
  ];
  const before = state();

  const check = 'greets=grep hello greeting.txt && test ! -e draft.txt && test -z "$OPENAI_API_KEY"';
  const run = await legion(["try", "Say hello", "--repo", dir, "--check", check, "--yes", "--json"], {
    env: { OPENAI_API_KEY: "dummy" },
  });

  expect(jsonOf(run), run.stderr).toEqual({
    outcome: "merged",
    branch: "legion/say-hello",
    pull_requests: [{ number: 2, merged: true }],
    runs: [{ role: "implementer", agent: "shell", outcome: "succeeded" }],
    cost_usd: 0.25,
    requests: { reads: expect.any(Number), writes: expect.any(Number) },
  });
  expect(run.status).toBe(0);
  expect(run.stderr).toContain("shell: Greeted.");
  expect(run.stderr).toContain("uncommitted changes");
  expect(run.stderr).toContain("not a security boundary");
  expect(run.stderr.match(/Commented on #2: \/legion approve/g)).toHaveLength(1);
  expect(state()).toEqual(before);
  expect(git(dir, "for-each-ref", "--format=%(refname:short)")).toBe("legion/say-hello\ntrunk");
  expect(git(dir, "rev-parse", "legion/say-hello^")).toBe(git(dir, "rev-parse", "HEAD"));
  expect(git(dir, "diff", "--name-only", "HEAD", "legion/say-hello")).toBe("greeting.txt");
  expect(git(dir, "log", "-1", "--format=%B", "legion/say-hello")).toBe("Say hello\n\nGreeted.");
  expect(readdirSync(run.temp)).toEqual([]);
});

test("with no --yes and no terminal, it ends as waiting", async () => {
  const config = join(folderWith({ "c.yml": configFor("write", "approve-requirements, implement") }), "c.yml");
  const run = await legion(["try", "Say hello", "--repo", project("not: used"), "--config", config, "--json"]);
  expect(jsonOf(run)).toMatchObject({ outcome: "waiting", branch: null, runs: [] });
  expect(run.status).toBe(1);
});

test("--yes does not overrule an escalation, and the worker's log is shown without its keys", async () => {
  const dir = project(`${configFor("write", "implement")}setup: ['echo "No index for $INDEX_TOKEN"; exit 1']
setup_secrets: [INDEX_TOKEN]`);
  const env = { INDEX_TOKEN: "dummy-index-token", OPENAI_API_KEY: "dummy-model-key" };
  const run = await legion(["try", "Say hello", "--repo", dir, "-y", "--json"], { env });
  expect(jsonOf(run)).toMatchObject({ outcome: "escalated", branch: null, pull_requests: [] });
  expect(run.stderr).toMatch(/log ends:.*No index for /s);
  expect(run.stderr).not.toContain("dummy-");
  expect(run.status).toBe(1);
});

test("Ctrl-C ends the agent and removes the sandbox", async () => {
  // The agent's pid means nothing outside its namespace, but its connection lasts exactly as long as it does.
  const connections = [];
  const watcher = createServer((socket) => connections.push(socket.resume())).listen(0, "127.0.0.1");
  onTestFinished(() => {
    for (const socket of connections) socket.destroy();
    watcher.close();
  });
  await once(watcher, "listening");
  const dir = project(`${configFor("hang", "implement")}env: { WATCHER_PORT: "${watcher.address().port}" }\n`);
  const { child, ended } = start(["try", "Say hello", "--repo", dir, "--json"]);
  await eventually(() => connections.map(({ closed }) => closed)).toEqual([false]);
  child.kill("SIGINT");
  const run = await ended;
  expect(jsonOf(run).outcome).toBe("failed");
  expect(readdirSync(run.temp)).toEqual([]);
  await eventually(() => connections.map(({ closed }) => closed)).toEqual([true]);
});

test("an invalid config is reported with its line", async () => {
  const run = await legion(["try", "Goal", "--repo", project("\npipelin: []"), "--check", "a=true", "--json"]);
  expect(jsonOf(run)).toMatchObject({ outcome: "failed", branch: null, runs: [] });
  expect(run.stderr).toContain(".github/legion.yml:2: ");
  expect(run.status).toBe(1);
});

test("every missing key, secret and check is named before anything runs", async () => {
  const dir = project("checks: { required: [lint] }\nsetup_secrets: [INDEX_TOKEN]");
  const run = await legion(["try", "Goal", "--repo", dir, "--json"]);
  expect(jsonOf(run)).toMatchObject({ outcome: "failed", requests: { reads: 0, writes: 0 } });
  for (const text of ["ANTHROPIC_API_KEY", "INDEX_TOKEN", '--check "lint=']) expect(run.stderr).toContain(text);
  expect(run.status).toBe(1);
});
