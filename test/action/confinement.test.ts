import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Egress } from "../../action/confinement/egress.ts";
import { forgetLogins, withoutLogins } from "../../action/confinement/home.ts";
import { allows, hostOf, isTheMachine } from "../../action/confinement/hosts.ts";
import { installationOf } from "../../action/confinement/mounts.ts";
import { needsMachine, runConfinedSetup } from "../../action/confinement/setup.ts";
import { sourcesIn } from "../../action/confinement/sources.ts";
import { checkOut } from "../../action/workspace/checkout.ts";
import { temporaryFolder } from "./harness.ts";

test.each([
  ["api.example.com", "API.Example.com.", 443, true],
  ["api.example.com", "api.example.com", 80, true],
  ["api.example.com:443", "api.example.com", 443, true],
  ["api.example.com", "api.example.com", 22, false],
  ["api.example.com:8443", "api.example.com", 8443, true],
  ["example.com", "api.example.com", 443, false],
  ["*.example.com", "a.b.example.com", 443, true],
  ["*.example.com", "badexample.com", 443, false],
  ["*.example.com", "example.com", 443, false],
  ["*.example.com", "a.example.com", 8443, false],
])("%s lets %s:%i through: %s", (entry, name, port, allowed) => {
  expect(allows([entry], hostOf(name, port))).toBe(allowed);
});

test.each(["*.example.com", "a`b", "a b", "", "a".repeat(300)])("%j is no destination", (name) => {
  expect(hostOf(name, 443)).toBeUndefined();
});

test.each([
  ["127.0.0.9", true],
  ["169.254.1.1", true],
  ["[::1]", true],
  ["::ffff:127.0.0.1", true],
  ["10.0.0.5", false],
  ["example.com", false],
])("%s is the machine itself: %s", (address, expected) => {
  expect(isTheMachine(address)).toBe(expected);
});

test("the default branch's set-up teaches hosts but never a link-local one, and the agent hears of each block once", async () => {
  const egress = new Egress([]);
  const learnt = new Set();
  egress.learning = learnt;
  const asked = ["mirror.example", "[fe80::1]:9000", "169.254.1.1"];
  expect(await Promise.all(asked.map((host) => egress.permits(host)))).toEqual([true, false, false]);
  expect([...learnt]).toEqual(["mirror.example"]);
  expect([egress.news(), egress.news()]).toEqual([expect.stringContaining("[fe80::1]:9000, 169.254.1.1"), undefined]);
  expect(egress.settle()).toEqual({ reached: ["mirror.example"], blocked: asked.slice(1) });
  expect(egress.settle()).toEqual({ reached: [], blocked: [] });
});

test.each([
  ["registry=https://a.example/npm/\r\n@acme:registry = https://b.example:8443/\r\n", ["a.example", "b.example:8443"]],
  ['npmScopes:\n  acme:\n    npmRegistryServer: "https://a.example"', ["a.example"]],
  [
    "[global]\nextra-index-url =\n  https://a.example/simple\n  https://u:p@b.example/simple",
    ["a.example", "b.example"],
  ],
  ["-i https://a.example/simple\n--find-links=https://b.example\nsix", ["a.example", "b.example"]],
  ['[[tool.uv.index]]\r\nname = "a"\r\nurl = "https://a.example/simple"', ["a.example"]],
  ['[[tool.poetry.source]]\nname = "a"\n[project.urls]\nurl = "https://home.example"', []],
  ['[registries.a]\nindex = "sparse+https://a.example/index/"', ["a.example"]],
  ["GOPROXY=https://a.example,https://b.example|direct", ["a.example", "b.example"]],
  ["PIP_INDEX_URL=https://a.example/simple", ["a.example"]],
  ['# registry=https://old.example\nhomepage = "https://home.example"\nAPI_URL=https://api.example', []],
])("the sources in %j", (text, hosts) => {
  expect(sourcesIn(text)).toEqual(hosts);
});

test.each([
  ["sudo apt-get install -y libpq-dev", true],
  ["cd db && docker compose up -d", true],
  ["corepack enable", true],
  ["pip install docker", false],
  ["npm ci", false],
])("`%s` needs the machine: %s", (run, expected) => {
  expect(needsMachine({ run })).toBe(expected);
});

test("a folder of programs shows its installation, and never a folder of logins", () => {
  const home = temporaryFolder();
  for (const folder of [".pyenv/libexec", ".local/lib", ".cargo/registry"])
    mkdirSync(join(home, folder), { recursive: true });
  const shown = [".pyenv/shims", ".local/bin", ".cargo/bin", "app/node_modules/a/node_modules/.bin"].map((folder) =>
    installationOf(join(home, folder)).slice(home.length + 1),
  );
  expect(shown).toEqual([".pyenv", ".local/bin", ".cargo/bin", "app/node_modules"]);
});

test("a mirror's address is kept from the runner's settings and from set-up's, and its login is not", async () => {
  const settings = "registry=https://me:pw@auth.example/\n//auth.example/:_authToken=dummy-token-1\nfund=false";
  expect(withoutLogins(settings)).toBe("registry=https://auth.example/\n\nfund=false");
  expect(withoutLogins('key="dummy-private-key"\n//a.example/:key=dummy\nfund=false')).toBe("\n\nfund=false");
  const home = temporaryFolder();
  mkdirSync(join(home, ".config/tool"), { recursive: true });
  const files = [".npmrc", ".config/tool/login"].map((path) => join(home, path));
  for (const file of files) writeFileSync(file, "token=dummy-token-1\nfund=false");
  await forgetLogins(home, ["dummy-token-1"]);
  expect(files.map((file) => readFileSync(file, "utf8"))).toEqual(["fund=false", "fund=false"]);
});

test("a secret that set-up exports is not left in the folder that the agent shares", async () => {
  const [origin, scratch, folder, workspace, HOME] = Array.from({ length: 5 }, () => temporaryFolder());
  const git = (...args) =>
    String(execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@localhost", ...args], { cwd: origin })).trim();
  git("init", "--quiet");
  const [trusted, sha] = ["base", "branch"].map((message) => {
    git("commit", "--quiet", "--allow-empty", "-m", message);
    return git("rev-parse", "HEAD");
  });
  const over = new AbortController();
  onTestFinished(() => over.abort());
  const place = { workspace, signal: over.signal };
  const from = { repositoryUrl: origin, githubToken: "", commits: { sha, trusted }, links: true };
  const { exported } = await runConfinedSetup({
    ...place,
    folder,
    repository: await checkOut({ ...place, ...from, folder: scratch }),
    confinement: { egress: new Egress([]), sources: {}, environment: { HOME } },
    assignment: { setup: { env: {}, secrets: ["TOKEN"] }, env: {} },
    commands: [{ run: 'printf "LOGIN=$TOKEN\\nMODE=test\\n" >> "$GITHUB_ENV"' }],
    setupSecrets: new Map([["TOKEN", "dummy-token-1"]]),
    log: { line: (text) => text, group: (_, work) => work(), drained: async () => {} },
  });
  expect(exported).toEqual({ HOME, MODE: "test" });
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join("")).toBe("");
});
