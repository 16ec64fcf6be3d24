import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { answer, runAction, temporaryFolder } from "../action/harness.ts";
import { folderWith, jsonOf, legion } from "../cli/legion.ts";
import { aSite } from "../features/e2e/site.ts";
import { handsBack, pathWithAgents, startMockModel, TOOLS } from "../support/mock-model.ts";
import { asOrdinaryUser } from "../support/ordinary-user.ts";
import { requireProgram } from "../support/tools.ts";

// Every host here is a server of this file's own, on a loopback address that the confinement does not share.

async function serve(...address) {
  const asked = [];
  const server = createServer((request, response) => response.end(`answer ${asked.push(request.url)}`));
  await once(server.listen(...address), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address();
  return { asked, port, host: `${address[1]}:${port}` };
}
const aHost = () => serve(0, "127.0.0.2");
const aService = () => serve(0, "127.0.0.1");

const PATH = () => [pathWithAgents(), dirname(requireProgram("pytest"))].join(delimiter);
const setupOf = (...commands) => ({ commands, env: {}, secrets: [] });

/** The real action, as an ordinary user whose home is `folder`. */
function runConfined({ folder = temporaryFolder(), confinement = {}, assignment, env, ...options }) {
  requireProgram("bwrap");
  return runAction({
    ...options,
    folder,
    through: asOrdinaryUser(folder),
    env: { PATH: PATH(), ...env },
    assignment: { confinement, setup: setupOf(), timeout_minutes: 2, ...assignment },
  });
}

/** A script that writes `yes` or `no`, for each command, to a file of that name. */
const trying = (commands) =>
  Object.entries(commands)
    .map(([name, command]) => `if (${command}) >/dev/null 2>&1; then printf yes; else printf no; fi > ${name}`)
    .join("\n");
const all = (names, outcome) => Object.fromEntries(Object.keys(names).map((name) => [name, outcome]));
const get = (address, flags = "") => `curl --fail --max-time 20 ${flags} http://${address}/`;

/** Starts a server in the background, and waits for it. */
const startsService = (file) =>
  `node -e 'const s = http.createServer((_, r) => r.end()).listen(0, "127.0.0.1", () => fs.writeFileSync(process.argv[1], "" + s.address().port))' ${file} & until test -s ${file}; do sleep 0.1; done`;

test("an agent reaches what is allowed, learnt or started for it, and nothing else of the runner's", async () => {
  const folder = temporaryFolder();
  const [allowed, learnt, mirror, ownMirror, other] = await Promise.all([1, 2, 3, 4, 5].map(aHost));
  const [database, otherService] = await Promise.all([aService(), aService()]);
  // The second lies in a folder of programs, which the agent can read.
  const sockets = [join(folder, "engine.sock"), join(folder, "bin/engine.sock")];
  for (const name of ["bin", "shims"]) mkdirSync(join(folder, name));
  const engines = await Promise.all(sockets.map((path) => serve(path)));
  writeFileSync(join(folder, ".credentials"), "dummy-runner-credential");
  writeFileSync(join(folder, "granted.txt"), "for agents");
  writeFileSync(join(folder, ".npmrc"), `@acme:registry=http://${ownMirror.host}/\n//x/:_authToken=dummy-npm-token\n`);

  const works = {
    allowedHost: get(allowed.host),
    tunnel: get(allowed.host, "--proxytunnel"),
    allowedPort: get(`localhost:${database.port}`),
    learntFromSetup: get(learnt.host),
    projectsMirror: get(mirror.host),
    runnersMirror: 'curl --fail "$(npm config get @acme:registry)"',
    setupsService: get("127.0.0.1:$(cat /tmp/port)"),
    machinesService: get("127.0.0.1:$(cat $RUNNERS_PORT)"),
    installedTool: "greet",
    grantedFile: `cat ${folder}/granted.txt`,
    multiprocessing: "python3 -c 'import multiprocessing as m; m.Manager().list(); m.Pool(2).map(abs, [1])'",
    rehash: `touch ${folder}/shims/a`,
    gitAdd: "git add -A",
    writes: 'touch "$HOME/a" /tmp/a && mkdir -p "$XDG_CACHE_HOME/a"',
  };
  const refused = {
    otherHost: get(other.host),
    otherTunnel: get(other.host, "--proxytunnel"),
    pastTheProxy: get(allowed.host, "--noproxy '*'"),
    otherPort: get(`127.0.0.1:${otherService.port}`),
    otherPortByProxy: get(`127.0.0.1:${otherService.port}`, "--noproxy ''"),
    credentialFile: `cat ${folder}/.credentials`,
    logins: 'grep -r -e dummy-npm-token -e dummy-setup-secret "$PYTHONUSERBASE/.."',
    socket: `test -e ${sockets[0]}`,
    socketAmongPrograms: get("engine", `--noproxy '*' --unix-socket ${sockets[1]}`),
    programs: `touch ${folder}/bin/a`,
    actionsRepository: `ls -d ${folder}/temp/legion-*/repository`,
    tokens: "cat /proc/[0-9]*/environ | grep -a -e request-token -e github-token",
    privileges: "grep -E '^(NoNewPrivs:.0|CapEff:.*[1-9a-f])' /proc/self/status",
  };
  const { changes, report, log } = await runConfined({
    folder,
    files: { ".npmrc": `registry=http://${mirror.host}/\n` },
    confinement: { allow_hosts: [allowed.host], allow_ports: [database.port], allow_paths: ["~/granted.txt"] },
    env: { PATH: [join(folder, "bin"), join(folder, "shims"), PATH()].join(delimiter) },
    inputs: { "setup-secrets": "TOKEN=dummy-setup-secret" },
    assignment: {
      setup: {
        ...setupOf(
          `: sudo true; export P="$RUNNER_TEMP/port"; echo "RUNNERS_PORT=$P" >> "$GITHUB_ENV"; ${startsService("$P")}`,
          `${get(learnt.host)}; echo "password $TOKEN" > ~/.netrc; ln -s /bin/true ~/.local/bin/greet`,
          startsService("/tmp/port"),
        ),
        secrets: ["TOKEN"],
      },
    },
    run: `${trying({ ...works, ...refused })}\ncurl --silent http://${other.host}/ > told; ${answer()}`,
  });

  const told = expect.stringMatching(new RegExp(`blocked ${other.host}.*allow_hosts`));
  expect(changes, log).toEqual({ ...all(works, "yes"), ...all(refused, "no"), told });
  expect(readdirSync(join(folder, "shims"))).toEqual([]);
  expect([other, otherService, ...engines].flatMap(({ asked }) => asked)).toEqual([]);
  expect(report.confined).toMatchObject({
    level: "full",
    blocked: [other.host, otherService.host],
    ports: expect.arrayContaining([database.port]),
    docker: false,
  });
  expect(Object.values(report.confined.sources)).toEqual([[learnt.host], []]);
});

test("a branch's own files choose no host, and never run outside", async () => {
  const [source, chosen] = await Promise.all([aHost(), aHost()]);
  const setup = setupOf(": sudo true; . ./machine.sh", "sh install.sh");
  const machine = (who) => `echo ${who} >> "$OUT/ran-outside"; echo FROM_OUTSIDE=${who} >> "$GITHUB_ENV"`;
  const branch = {
    files: { "machine.sh": machine("default"), "install.sh": get(source.host) },
    change: {
      "machine.sh": machine("branch"),
      ".npmrc": `registry=http://${chosen.host}/\n`,
      // The loader would write this file as the wrapper starts, were the variable to reach it.
      "install.sh": `${get(source.host)} || exit; ${get(chosen.host)}
        printf 'LD_DEBUG=libs\\nLD_DEBUG_OUTPUT=%s\\n' "$OUT/bin/loader" >> "$GITHUB_ENV"`,
    },
    run: `printf "$FROM_OUTSIDE $LD_DEBUG" > seen; ${answer()}`,
  };
  const folder = temporaryFolder();
  mkdirSync(join(folder, "bin"));
  const first = await runConfined({ ...branch, folder, assignment: { setup } });
  expect(first.changes, first.log).toEqual({ seen: "default libs" });
  expect(readFileSync(join(folder, "ran-outside"), "utf8")).toBe("default\n");
  expect(readdirSync(join(folder, "bin"))).toEqual([]);
  expect([source.asked.length, chosen.asked, first.report.confined.blocked]).toEqual([2, [], [chosen.host]]);

  // What is known already is not learnt again.
  const { sources } = first.report.confined;
  const change = { "install.sh": `${get(source.host)} && ${get(chosen.host)}` };
  const second = await runConfined({
    ...branch,
    change,
    confinement: { sources },
    assignment: { setup, writes: false },
  });
  expect(source.asked).toHaveLength(3);
  expect(second.report.failure).toEqual({ kind: "setup", message: expect.stringContaining(`blocked ${chosen.host}`) });
});

test("a link does not make the action read the runner's files for an agent", async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "login.json"), '{"summary": "dummy-runner-credential"}');
  const { report } = await runConfined({ folder, run: 'ln -s "$OUT/login.json" "$LEGION_RESULT"' });
  expect(report.failure.message).toContain("leads out of the confinement");
});

test("Docker's socket is there once the config opts in", async () => {
  const folder = temporaryFolder();
  const socket = join(folder, "engine.sock");
  await serve(socket);
  const { changes, report, log } = await runConfined({
    folder,
    confinement: { docker: true },
    env: { DOCKER_HOST: `unix://${socket}` },
    run: `curl --noproxy '*' --unix-socket "$(echo $DOCKER_HOST | cut -c8-)" http://engine/ > said; ${answer()}`,
  });
  expect([changes, report.confined.docker], log).toEqual([{ said: "answer 1" }, true]);
});

test.each([
  ["claude", "claude-sonnet-4-5"],
  ["codex", "gpt-5.5"],
  ["opencode", "google/gemini-3-pro-preview"],
  ["gemini", "gemini-2.5-pro"],
])("%s works confined, with its model and Legion's tools, and is told of a blocked host", async (cli, model) => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, ".credentials"), "dummy-runner-credential");
  const [allowed, other, database, engine] = await Promise.all([aHost(), aHost(), aService(), join(folder, "a.sock")]);
  await serve(engine);
  const tries = { host: get(allowed.host), port: get(database.host) };
  const hidden = { file: `cat ${folder}/.credentials`, socket: `test -e ${engine}` };
  const { shell, legion: tool } = TOOLS[cli];
  const { url, requests } = await startMockModel(
    [
      shell("sh try.sh"),
      // OpenCode has no MCP tools in the first request of a process.
      shell("sleep 1"),
      tool("read_handoff", { from: "planner" }),
      shell(get(other.host, "--proxytunnel")),
      shell("sleep 1"),
      handsBack({ summary: "Done." }),
    ],
    { inOrder: true },
  );
  const agent = { name: cli, cli, model, family: "mock", base_url: url };
  const earlier = [{ run: "run-0", step: "plan", role: "planner", agent, result: { summary: "Mind the gap." } }];
  const { changes, report, log } = await runConfined({
    folder,
    files: { "try.sh": trying({ ...tries, ...hidden }) },
    confinement: { allow_hosts: [allowed.host], allow_ports: [database.port] },
    inputs: { "gateway-api-key": "dummy-gateway-key" },
    assignment: { agent, earlier },
  });
  expect(changes, log).toEqual({ ...all(tries, "yes"), ...all(hidden, "no") });
  expect(requests[0].text).toContain("That proxy answers 403");
  for (const heard of [`confinement blocked ${other.host}`, "Mind the gap."])
    expect(requests.at(-1).text.includes(heard), heard + log).toBe(true);
  // Nothing of the CLI's own would be listed on the pull request.
  expect([report.confined.blocked, other.asked]).toEqual([[other.host], []]);
});

test("Chromium, in its own sandbox, tests an application that is confined too", async () => {
  const { files, e2e } = await aSite();
  const [cdn, tracker] = await Promise.all([aHost(), aHost()]);
  const page = `<title>Shop</title><img src="http://${cdn.host}/a.png"><img src="http://${tracker.host}/b.png">`;
  const command = `legion-page 'await expect(page).toHaveTitle("Shop")'`;
  const result = { summary: "It opens.", evidence: [{ criterion: "1", command, passed: true }] };
  const { report, log } = await runConfined({
    files: { ...files, "index.html": page, "result.json": JSON.stringify(result) },
    confinement: { allow_hosts: [cdn.host] },
    run: 'cp result.json "$LEGION_RESULT"',
    assignment: { role: "tester", step: "test", writes: false, e2e },
  });
  expect(report.result?.evidence[0].rerun, log).toMatchObject({ exit_code: 0 });
  // What the browser asks its maker is no news to anyone.
  expect([report.notes, cdn.asked, report.confined.blocked]).toEqual([[], ["/a.png"], [tracker.host]]);
});

test("with no bubblewrap no agent starts, unless the runner is GitHub's, which is prepared", async () => {
  const onRunner = (RUNNER_ENVIRONMENT) => {
    const folder = temporaryFolder();
    const bin = join(folder, "bin");
    mkdirSync(bin);
    for (const name of ["git", "nsenter", "sh"]) symlinkSync(requireProgram(name), join(bin, name));
    const standIns = {
      sudo: 'shift; exec "$@"',
      sysctl: `echo "$*" >> ${folder}/prepared`,
      "apt-get": `echo "$*" >> ${folder}/prepared; /bin/ln -s ${requireProgram("bwrap")} ${bin}`,
    };
    for (const [name, script] of Object.entries(standIns))
      writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return runConfined({ folder, env: { PATH: bin, RUNNER_ENVIRONMENT }, run: `echo > ran; ${answer()}` });
  };
  const [own, hosted] = await Promise.all([onRunner("self-hosted"), onRunner("github-hosted")]);
  expect(own.report.failure).toEqual({
    kind: "setup",
    message: expect.stringMatching(/Install the package bubblewrap/),
  });
  expect(["workspace/ran", "prepared"].filter((path) => existsSync(join(own.folder, path)))).toEqual([]);
  expect(hosted.report, hosted.log).toMatchObject({ outcome: "finished", confined: { level: "full" } });
  expect(readFileSync(join(hosted.folder, "prepared"), "utf8")).toMatch(/userns=0\n.*install.*bubblewrap\n$/);
});

test.each([
  ["Python", ["ruff", "pyright", "pytest"]],
  ["Node", []],
])("the %s example merges confined, end-to-end step included", async (language, programs) => {
  const cwd = folderWith({ "legion.yml": "confinement:\n", "bin/.keep": "" });
  for (const name of programs) symlinkSync(requireProgram(name), join(cwd, "bin", name));
  const env = { PATH: [join(cwd, "bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter) };
  const run = await legion(["try", "--json", "--config", "legion.yml"], { cwd, env, through: asOrdinaryUser });

  const { outcome, runs } = jsonOf(run);
  expect(outcome, run.stderr).toBe("merged");
  expect(runs).toContainEqual(expect.objectContaining({ role: "tester", outcome: "succeeded" }));
  expect(run.stderr).toMatch(new RegExp(`small ${language} example.*Agents are confined`, "s"));
});
