import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { Assignment } from "../../action/protocol/assignment.ts";

export const ROOT = join(import.meta.dirname, "../..");
export const JOB_TOKEN = "job-token-0123456789";
export const GITHUB_TOKEN = "github-token-0123456789";

/** A shell command that hands back a result. */
export const answer = (result = { summary: "Done." }) => `echo '${JSON.stringify(result)}' > "$LEGION_RESULT"`;

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "legion-action-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** A repository with `files` on its default branch and, if given, `change` on another, and `meanwhile` to be merged into that. */
export function makeRepository(folder, { files = { "README.md": "Hello\n" }, change, meanwhile }) {
  const cwd = join(folder, "server/acme/shop.git");
  mkdirSync(cwd, { recursive: true });
  const env = { PATH: process.env.PATH, HOME: folder };
  const git = (...args) =>
    execFileSync(
      "git",
      ["-c", "user.name=T", "-c", "user.email=t@localhost", "-c", "maintenance.auto=false", ...args],
      { cwd, env, encoding: "utf8" },
    );
  const commit = (contents, subject) => {
    for (const [path, content] of Object.entries(contents)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      if (content.linkTo) symlinkSync(content.linkTo, join(cwd, path));
      else writeFileSync(join(cwd, path), content, { mode: content.startsWith("#!") ? 0o755 : 0o644 });
    }
    git("add", "--all", "--force");
    return /\b[0-9a-f]{40}\b/.exec(git("-c", "core.abbrev=40", "commit", "-m", subject))[0];
  };
  git("init", "--template=", "-qb", "main");
  const trusted = commit(files, "feat: open the shop");
  if (!change) return { trusted, sha: trusted };
  git("checkout", "-qb", "change");
  const sha = commit(change, "Change it");
  if (!meanwhile) return { trusted, sha };
  git("checkout", "-q", "main");
  const merge = commit(meanwhile, "Move on");
  return { trusted: merge, sha, merge };
}

const UNSAID = Assignment.pick(
  Object.fromEntries(
    ["brief", "skills", "planned", "earlier", "helpers", "watchdog", "prices", "idle_seconds"].map((key) => [
      key,
      true,
    ]),
  ),
).parse({});

export function anAssignment(overrides) {
  return {
    ...UNSAID,
    run: "run-1",
    step: "implement",
    role: "implementer",
    issue: { key: "#7", title: "Add a greeting", body: "Say hello.", url: "https://github.example/acme/shop/issues/7" },
    handoffs: {},
    feedback: [],
    writes: true,
    env: {},
    timeout_minutes: 1,
    ...overrides,
  };
}

/** Stands in for the App and for the runner's OIDC endpoint. `replies[route](body, count)` may give `[status, body]`. */
export async function startApp(assignment, replies = {}) {
  const calls = { oidc: [], claim: [], heartbeat: [], report: [], next: [], upload: [], download: [] };
  const usual = {
    oidc: () => ({ value: `oidc-token-number-${calls.oidc.length}` }),
    claim: () => ({ token: JOB_TOKEN, heartbeat_seconds: 0.05, assignment }),
    heartbeat: () => ({ cancel: false }),
    report: () => ({}),
    next: () => ({ retire: "Nothing is left to do." }),
    upload: () => ({}),
    download: () => ({ base64: null }),
  };
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, "http://localhost");
    const route = url.pathname.split("/").at(-1);
    const body = JSON.parse((await text(request).catch(() => "")) || "null");
    calls[route].push({ body, token: request.headers.authorization, audience: url.searchParams.get("audience") });
    const [status, reply] = replies[route]?.(body, calls[route].length) ?? [200, usual[route]()];
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, calls };
}

/** Starts the built action as a runner would. `run` is a command agent's; `assignment` overrides the rest. */
export async function startAction({
  run,
  assignment,
  replies,
  inputs,
  env,
  folder = temporaryFolder(),
  through = [],
  ...contents
}) {
  const checkout = makeRepository(folder, contents);
  const agent = { name: "scripted", cli: "command", family: "in-house", run };
  const app = await startApp(anAssignment({ agent, checkout, env: { OUT: folder }, ...assignment }), replies);
  const given = { job: "job-1", "app-url": app.url, "github-token": GITHUB_TOKEN, ...inputs };
  const [program, ...args] = [...through, process.execPath, join(ROOT, "dist/action/main.js")];
  const child = spawn(program, args, {
    env: {
      PATH: process.env.PATH,
      HOME: folder,
      GITHUB_SERVER_URL: `file://${folder}/server`,
      GITHUB_REPOSITORY: "acme/shop",
      GITHUB_WORKSPACE: join(folder, "workspace"),
      GITHUB_ENV: join(folder, "runner.env"),
      GITHUB_STEP_SUMMARY: join(folder, "summary.md"),
      RUNNER_TEMP: join(folder, "temp"),
      ACTIONS_ID_TOKEN_REQUEST_URL: `${app.url}/oidc?version=1`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: "request-token-0123456789",
      ...Object.fromEntries(Object.entries(given).map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value])),
      ...env,
    },
  });
  onTestFinished(() => child.kill());
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]).then(
    ([out, err, [code]]) => {
      const report = app.calls.report.at(-1)?.body;
      return { code, log: out + err, report, calls: app.calls, folder, changes: readable(report?.changes ?? []) };
    },
  );
  return { child, folder, ended };
}

export const runAction = async (options) => (await startAction(options)).ended;

/** Changes by path: the text, or null for a deletion. */
export function readable(changes) {
  return Object.fromEntries(
    changes.map(({ path, base64 }) => [path, base64 === undefined ? null : Buffer.from(base64, "base64").toString()]),
  );
}
