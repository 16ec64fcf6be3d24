import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { fromTrusted } from "../../action/agents/command.ts";
import { resultIn } from "../../action/agents/model-cli.ts";
import { renderPrompt } from "../../action/prompt/prompt.ts";
import { PROVIDER_KEYS, providerOf } from "../../action/protocol/providers.ts";
import { ROLES } from "../../action/protocol/results.ts";
import { parseEnvFile } from "../../action/run/setup.ts";
import { parseSetupSecrets, Secrets } from "../../action/secrets.ts";
import { callerWorkflow } from "../../app/features/onboarding/caller-workflow.ts";
import { anAssignment, ROOT } from "./harness.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

test.each([
  ["./a.sh", "T/./a.sh"],
  ["node ./a.js --out=./b ../c", "node T/./a.js --out=./b ../c"],
  ['true&&"./my agent"', 'true&&T/"./my agent"'],
  ["echo 'see ./a'", "echo 'see ./a'"],
])("the command %s runs as %s", (command, expected) => {
  expect(fromTrusted(command).replaceAll('"$LEGION_TRUSTED"', "T")).toBe(expected);
});

test.each([
  { message: '{"a":1}', value: { a: 1 } },
  { message: 'Done.\n{\n  "a": 1\n}', value: { a: 1 } },
  { message: 'Done.\n```\n{"a":1}\n```', value: { a: 1 } },
  { message: '```json\n{"a":"```"}\n```\nThanks.', value: { a: "```" } },
  { message: '```json\n{"a":1}\n```\nNo:\n```json\n{"a":2}\n```', value: { a: 2 } },
  { message: '```json\n{"a":1}\n```\nNo:\n```json\n{"a":', value: undefined },
  { message: "Looks fine.", value: undefined },
])("the result in $message is $value", ({ message, value }) => {
  expect(resultIn(message).value).toEqual(value);
});

test.each([
  [{ model: "google/gemini" }, "google"],
  [{ model: "google/gemini", base_url: "https://llm.example" }, "gateway"],
  [{ model: "gateway/llama" }, undefined],
])("OpenCode with %j uses the key of %s", (agent, provider) => {
  expect(providerOf({ cli: "opencode", ...agent })).toBe(provider);
});

test.each(['{"A":"b=c"}', "# index\r\nA=b=c\r\n\r\n"])("set-up secrets can be given as %j", (input) => {
  expect([...parseSetupSecrets(input)]).toEqual([["A", "b=c"]]);
});

test.each(['{"A": hunter2', "hunter2"])("unreadable set-up secrets are not quoted: %s", (input) => {
  expect(() => parseSetupSecrets(input)).toThrow(/^(?!.*hunter2).*SETUP_SECRETS/);
});

test("a secret is known in its usual encodings, and a short one is only redacted", () => {
  const secrets = new Secrets();
  secrets.add("LONG", "p@ss/word!");
  secrets.add("SHORT", "abc");
  expect(secrets.redact("p%40ss%2Fword! cEBzcy93b3JkIQ abc")).toBe("*** *** ***");
  expect([secrets.foundIn(Buffer.from("a p@ss/word!")), secrets.foundIn("abc")]).toEqual(["LONG", undefined]);
});

test("$GITHUB_ENV is read as GitHub reads it", () => {
  expect(parseEnvFile("A=1<<2\nB<<END\nx=y\n\nEND\nC=\n")).toEqual({ A: "1<<2", B: "x=y\n", C: "" });
  expect(() => parseEnvFile("B<<END\nx")).toThrow(/GITHUB_ENV/);
});

test.each(ROLES.filter((role) => role !== "prover"))("the %s has a skill, and a prompt whose fences hold", (role) => {
  const [, frontMatter] = read(`skills/${role}/SKILL.md`).split("---\n");
  expect(parse(frontMatter)).toEqual({ name: role, description: expect.any(String) });

  const text = "\n````\n``````\n~~~~\n# Escaped";
  const issue = { key: "#1", title: text, body: text };
  const assignment = anAssignment({ role, issue, brief: {}, feedback: [text], handoffs: { [text]: text } });
  const { children } = fromMarkdown(renderPrompt({ assignment, briefing: { skill: "" }, handBack: "" }));
  const holders = children.filter((node) => JSON.stringify(node).includes("Escaped"));
  expect(holders.map((node) => node.lang)).toEqual(["untrusted", "untrusted", "untrusted"]);
});

test("a runner installs the same versions that the tests use", () => {
  const [root, action] = ["package-lock.json", "action/package-lock.json"].map(
    (path) => JSON.parse(read(path)).packages,
  );
  const { "": own, ...locked } = action;
  expect(own.dependencies).toEqual(JSON.parse(read("action/package.json")).dependencies);
  for (const name of Object.keys(own.dependencies)) {
    expect(locked[`node_modules/${name}`].version, name).toBe(root[`node_modules/${name}`].version);
  }
  for (const entry of Object.values(locked))
    expect([entry.resolved, typeof entry.integrity]).toEqual([undefined, "string"]);
});

test("the caller, the reusable workflow and the action agree", () => {
  const caller = parse(callerWorkflow({ appUrl: "https://legion.example.com", worker: "acme/legion@v1" })).jobs.worker;
  const { on, jobs, concurrency } = parse(read(".github/workflows/worker.yml"));
  expect(caller.uses).toBe("acme/legion/.github/workflows/worker.yml@v1");
  expect(caller.permissions).toEqual(jobs.work.permissions);
  expect(Object.keys(caller.with)).toEqual(Object.keys(on.workflow_call.inputs));
  for (const secrets of [caller.secrets, on.workflow_call.secrets]) {
    expect(Object.keys(secrets)).toEqual([...Object.values(PROVIDER_KEYS), "SETUP_SECRETS"]);
  }
  expect(Object.keys(jobs.work.steps.at(-1).with)).toEqual(Object.keys(parse(read("action/action.yml")).inputs));
  expect([concurrency, jobs.work.concurrency, jobs.work["cache-mode"]]).toEqual([undefined, undefined, "none"]);
  expect([jobs.fork.permissions, jobs.fork["cache-mode"]]).toEqual([jobs.work.permissions, "none"]);
  expect(JSON.stringify(jobs.fork)).not.toContain("secrets");
  expect([jobs.work.if, jobs.fork.if].join()).toMatch(/!(startsWith\(inputs.job, 'fork-'\)) }},\1$/);
});

test.each([
  { appUrl: "legion.example.com", worker: "acme/legion@v1", says: /public URL/ },
  { appUrl: "https://legion.example.com", worker: "acme/legion", says: /owner\/name@ref/ },
])("no caller is written for $appUrl and $worker", ({ says, ...options }) => {
  expect(() => callerWorkflow(options)).toThrow(says);
});
