import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../app/legion.ts";
import { savedFile } from "../../app/web/setup/saved.ts";
import { eventually, folderWith, legion } from "../cli/legion.ts";
import { serving } from "../features/onboarding/operator.ts";
import { COMMANDS } from "../support/product.ts";
import { requireProgram } from "../support/tools.ts";

const TUTORIAL = readFileSync("docs/tutorial.md", "utf8");
const DOCKERFILE = readFileSync("Dockerfile", "utf8");
const all = (pattern) => Array.from(TUTORIAL.matchAll(pattern), ([, found]) => found);

/** The real Compose on a copy of the file. It is given no engine, so it can only read. */
function composeIn(cwd, args) {
  const env = { HOME: cwd, DOCKER_HOST: `unix://${cwd}/no-engine` };
  return execFileSync(requireProgram("docker-compose"), args, { cwd, env, encoding: "utf8" });
}
const servicesIn = (cwd, options) => JSON.parse(composeIn(cwd, [...options, "config", "--format", "json"])).services;
const aClone = (files) => folderWith({ "compose.yaml": readFileSync("compose.yaml", "utf8"), ...files });

test("each command of the tutorial is run, or is held against Compose and its file", async () => {
  const cwd = aClone();
  const dataDir = folderWith();
  const server = await serving({ HOST: "127.0.0.1", PORT: "0", LEGION_DATA_DIR: dataDir });
  const checks = {
    up(services, _, profile) {
      const { legion: app, ...others } = services;
      expect(Object.values(others), `the profile ${profile}`).toHaveLength(1);
      expect(Object.values(others)[0].command.at(-1)).toMatch(new RegExp(`\\blegion:${app.environment.PORT}$`));
      if (profile === "server") expect(others.proxy.command).toContain(app.environment.LEGION_PUBLIC_URL);
    },
    logs: (services, [name]) => expect(services).toHaveProperty(name),
    cp({ legion: app }, [from]) {
      expect(from).toBe(`legion:${savedFile(app.environment)}`);
      expect(app.volumes.map(({ target }) => target)).toContain(app.environment.LEGION_DATA_DIR);
    },
    async exec(services, [name, program, ...args]) {
      expect(services).toHaveProperty(name);
      expect(DOCKERFILE).toContain(`app/cli/legion.js /usr/local/bin/${program}\n`);
      const { stdout } = await legion(args, { env: server.env });
      expect((await fetch(/http\S+/.exec(stdout)[0], { redirect: "manual" })).status).toBe(303);
    },
  };
  const lines = all(/```sh\n(.*?)\n```/gs).flatMap((block) => block.split("\n"));
  expect(lines.length).toBeGreaterThan(5);
  for (const line of lines) {
    if (line.startsWith("echo ")) {
      execFileSync("sh", ["-c", line], { cwd });
      continue;
    }
    const [, profile, command, rest] = /^docker compose(?: --profile (\w+))? (\w+) (.*)/.exec(line);
    const args = rest.split(" ");
    // An unknown flag is refused before the help is shown.
    composeIn(cwd, [command, ...args.filter((arg) => arg.startsWith("--")), "--help"]);
    await checks[command](servicesIn(cwd, profile ? ["--profile", profile] : []), args, profile);
  }
  expect(existsSync(join(cwd, ".env"))).toBe(true);
});

test("the buttons and comments that the tutorial names are there", () => {
  const sources = ["app/web/setup", "app/features/doctor"]
    .flatMap((dir) => readdirSync(dir).map((name) => readFileSync(join(dir, name), "utf8")))
    .join();
  const buttons = all(/(?:[Pp]ress|and then)\s+\*\*(.+?)\*\*/g);
  expect(buttons.length).toBeGreaterThan(5);
  expect(buttons.filter((label) => !sources.includes(label))).toEqual([]);
  expect(COMMANDS.map(({ name }) => name)).toEqual(expect.arrayContaining(all(/`\/legion ([\w-]+)/g)));
});

test("behind Caddy, as the Compose file starts it, the link for another machine and the address's test work", async () => {
  const free = createServer();
  const address = await listen(free, { host: "127.0.0.1", port: 0 });
  await once(free.close(), "close");
  const cwd = aClone({ ".env": `LEGION_PUBLIC_URL=${address}\n` });
  const server = await serving({ HOST: "127.0.0.1", PORT: "0", LEGION_DATA_DIR: cwd, LEGION_PUBLIC_URL: address });
  const [program, ...args] = servicesIn(cwd, ["--profile", "server"]).proxy.command;
  const caddy = spawn(requireProgram(program), args.with(-1, `127.0.0.1:${server.env.PORT}`), {
    env: { HOME: cwd },
    stdio: "ignore",
  });
  onTestFinished(() => void caddy.kill());
  await eventually(async () => (await fetch(`${address}/healthz`)).status).toBe(200);

  const [link] = new RegExp(`${address}/setup\\S+`).exec(server.log());
  const headers = { cookie: (await fetch(link, { redirect: "manual" })).headers.get("set-cookie").split(";")[0] };
  const [, token] = /name="token" value="(.*?)"/.exec(await (await fetch(`${address}/setup`, { headers })).text());
  const body = new URLSearchParams({ token, webUrl: address, source: "acme/legion@main" });
  const answer = await fetch(`${address}/setup/address`, { method: "POST", headers, body });
  expect(await answer.text()).toContain("leads to this server");
});
