import { expect, test } from "vitest";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { jsonOf, legion } from "../cli/legion.ts";
import { CI } from "../features/doctor/ci.ts";
import { GOOD_KEY, mockProvider } from "../features/doctor/provider.ts";
import { configWith, startWorld } from "../support/world.ts";

test("legion doctor names what is broken, and its probe runs the real action", async () => {
  const provider = await mockProvider();
  const secrets = { GATEWAY_API_KEY: GOOD_KEY };
  const agent = (model) => ({ cli: "opencode", model, base_url: `${provider.url}/v1` });
  const keys = { agents: { a: agent("qwen"), b: agent("llama") }, checks: { required: ["test"] } };
  const world = await startWorld({
    config: keys,
    files: CI,
    runner: (context) => processRunner({ ...context, checks: {}, secrets }),
  });
  const { dataDir, databaseUrl, github } = world.sandbox.settings;
  const settings = {
    APP_ID: String(github.appId),
    PRIVATE_KEY: github.privateKey,
    WEBHOOK_SECRET: github.webhookSecret,
    GITHUB_API_URL: github.apiUrl,
    LEGION_DATA_DIR: dataDir,
    LEGION_PUBLIC_URL: world.sandbox.appUrl,
    DATABASE_URL: databaseUrl ?? "",
  };
  async function failures(env = {}, args = []) {
    const run = await legion(["doctor", "--json", ...args], { env: { ...settings, ...env } });
    const { ok, findings } = jsonOf(run);
    expect(run.status).toBe(ok ? 0 : 1);
    expect(run.stdout + run.stderr).not.toContain(secrets.GATEWAY_API_KEY);
    return findings.flatMap(({ level, says, remedy }) => (level === "failure" ? `${says} ${remedy}` : [])).join("\n");
  }

  expect(await failures()).toBe("");
  expect(provider.requests).toEqual(["GET /v1/models"]);
  secrets.GATEWAY_API_KEY = "dummy-wrong-key";
  await world.push("main", { ".github/legion.yml": configWith({ ...keys, setup: ["exit 1"] }) });
  await world.settle();
  expect(await failures()).toMatch(
    /^GATEWAY_API_KEY was refused \(HTTP 401\). Replace .*\n.*`exit 1` exited with status 1/,
  );
  await legion(["kill"], { env: settings });
  expect(await failures()).toBe("");
  expect(provider.requests).toHaveLength(2);
  expect(await failures({ APP_ID: "7" })).toContain("does not accept this App id");
  expect(await failures({ WEBHOOK_SECRET: "" })).toContain("WEBHOOK_SECRET is not set");
  expect(await failures({}, ["acme/other"])).toContain("not installed on acme/other");
  const linear = {
    LINEAR_API_URL: world.linear.apiUrl,
    LINEAR_REPOSITORIES: "*=acme/shop",
    LINEAR_APPROVERS: world.linear.users.member.email,
  };
  expect(await failures({ ...linear, LINEAR_API_KEY: world.linear.tokens.app }, ["--no-probe"])).toBe("");
  expect(await failures({ ...linear, LINEAR_API_KEY: "lin_dummy" }, ["--no-probe"])).toContain("Set LINEAR_API_KEY");

  world.sandbox.settings.github.webhookSecret = "another-secret";
  await world.sandbox.restartApp();
  await world.push("main", { ".github/legion.yml": configWith({ ...keys, merge: { method: "fast" } }) });
  await world.settle();
  expect(await failures({}, ["--no-probe"])).toMatch(/signature.*WEBHOOK_SECRET.*\n.*legion\.yml:\d+.*merge\.method/);
});
