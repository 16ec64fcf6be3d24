import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { version } from "../../package.json";
import { eventually, folderWith, jsonOf, legion, start } from "./legion.ts";

test("--version prints the package's", async () => {
  expect(await legion(["--version"], { asInstalled: true })).toMatchObject({ status: 0, stdout: `${version}\n` });
});

test.each([
  { args: ["tyr"], says: "Did you mean try?" },
  { args: ["status", "--days", "Infinity"], says: "above zero" },
  { args: ["sandbox"], says: "--repo" },
  { args: ["try", "--check", "pytest"], says: "NAME=COMMAND" },
  { args: ["try", "--check", "a=true", "--check", "a=false"], says: "given twice" },
])("$args is a wrong call", async ({ args, says }) => {
  const run = await legion([...args, "--json"]);
  expect(run.status).toBe(2);
  expect(run.stderr).toContain(says);
  expect(jsonOf(run).error).toContain(says);
});

test("config check finds the file, and fills in the defaults", async () => {
  const cwd = folderWith({ ".github/legion.yaml": "limits:\n  workers: 3\n" });
  const run = await legion(["config", "check", "--json"], { cwd });
  expect(run.status).toBe(0);
  expect(jsonOf(run)).toMatchObject({
    ok: true,
    config: { limits: { workers: 3 }, checks: { required: ["ruff", "pyright", "pytest"] } },
    errors: [],
  });
});

test("config check gives each error's line", async () => {
  const cwd = folderWith({ "mine.yml": "limits:\n  workerz: 3\n" });
  const run = await legion(["--json", "config", "check", "mine.yml"], { cwd });
  expect(run.status).toBe(1);
  expect(run.stderr).toMatch(/^mine\.yml:2: .*workers/);
  expect(jsonOf(run)).toEqual({ ok: false, config: null, errors: [{ line: 2, message: expect.any(String) }] });
});

test("config check does not pass a file that is not there", async () => {
  const run = await legion(["config", "check", "typo.yml", "--json"]);
  expect(run.status).toBe(2);
  expect(jsonOf(run).ok).toBe(false);
});

test("serve names a missing setting, with no stack", async () => {
  const run = await legion(["serve"], { env: { WEBHOOK_SECRET: "9d1c6f0b7a3e4852" } });
  expect(run.status).toBe(1);
  expect(run.stderr).toContain("APP_ID");
  expect(run.stderr).not.toMatch(/^\s+at /m);
});

test("serve reads .env, also where a variable is empty, and stops cleanly", async () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const settings = {
    APP_ID: "1",
    PRIVATE_KEY: privateKey.export({ type: "pkcs8", format: "pem" }),
    WEBHOOK_SECRET: "9d1c6f0b7a3e4852b6d0c4f1a7e39b58",
    HOST: "127.0.0.1",
    PORT: "0",
    GITHUB_API_URL: await emptyGitHub(),
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name}="${value}"\n`);
  const cwd = folderWith({ ".env": lines.join("") });
  const { child, seen, ended } = start(["serve", "--json"], { cwd, env: { APP_ID: "" }, asInstalled: true });
  await eventually(() => seen.stdout).toContain("\n");
  expect(jsonOf(seen)).toEqual({ app_url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+/) });
  child.kill("SIGTERM");
  expect((await ended).status).toBe(0);
});

async function emptyGitHub() {
  const server = createServer((_, response) => response.setHeader("content-type", "application/json").end("[]"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}
