import { createPrivateKey } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { SignJWT } from "jose";
import { onTestFinished } from "vitest";
import { startGitHub } from "../../app/sandbox/github/start.ts";
import { movableClock } from "../../app/sandbox/movable-clock.ts";

const WORKFLOW = `
name: Legion
run-name: Legion \${{ inputs.job }}
on: { workflow_dispatch: { inputs: { job: { required: true }, runner: { default: small } } } }
concurrency: legion-\${{ inputs.job }}
jobs: { worker: { uses: tools/legion/.github/workflows/worker.yml@v1 } }
`;

const QUIET = { debug() {}, info() {}, warn() {}, error() {} };
const pass = async () => ({ conclusion: "success", log: "fine" });

export const at = { owner: "acme", repo: "shop" };

/** A local GitHub with one repository, and a client for each kind of caller. It stops with the test. */
export async function aGitHub({ runner = {}, files = {}, onExchange = () => {}, ...options } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "legion-github-"));
  const clock = movableClock();
  const github = await startGitHub({
    dir,
    clock,
    runner: { checkNames: () => [], check: pass, work: pass, ...runner },
  });
  onTestFinished(async () => {
    await github.stop();
    rmSync(dir, { recursive: true, force: true });
  });
  github.onExchange(onExchange);
  const repository = await github.createRepository({
    fullName: "acme/shop",
    from: { files: { "a.txt": "one\ntwo\n", "src/b.txt": "b\n", ".github/workflows/legion.yml": WORKFLOW, ...files } },
    ...options,
  });

  const client = (auth) => new Octokit({ auth, baseUrl: github.apiUrl, log: QUIET });
  const claims = new SignJWT({ iss: String(github.app.id) }).setIssuedAt().setExpirationTime("9m");
  const jwt = client(await claims.setProtectedHeader({ alg: "RS256" }).sign(createPrivateKey(github.app.privateKey)));
  const installation_id = (await jwt.apps.getRepoInstallation(at)).data.id;
  const app = client((await jwt.apps.createInstallationAccessToken({ installation_id })).data.token);
  const users = Object.fromEntries(Object.entries(github.tokens).map(([name, token]) => [name, client(token)]));
  const tip = async (branch) => (await app.git.getRef({ ...at, ref: `heads/${branch}` })).data.object.sha;

  /** Commits as the App, starting the branch from main if it is new. Null deletes a file. */
  async function commit(branch, changes, message = "Change") {
    const ref = `heads/${branch}`;
    const known = (await app.git.listMatchingRefs({ ...at, ref })).data.find((each) => each.ref === `refs/${ref}`);
    const parent = known?.object.sha ?? (await tip("main"));
    const entries = Object.entries(changes).map(([path, content]) => ({
      path,
      mode: "100644",
      ...(content === null ? { sha: null } : { content }),
    }));
    const tree = (await app.git.createTree({ ...at, base_tree: parent, tree: entries })).data.sha;
    const { sha } = (await app.git.createCommit({ ...at, tree, parents: [parent], message })).data;
    await (known ? app.git.updateRef({ ...at, ref, sha }) : app.git.createRef({ ...at, ref: `refs/${ref}`, sha }));
    return sha;
  }

  async function openPull(head = "work/1", changes = { "a.txt": "one\n2\n" }, fields = {}) {
    const sha = await commit(head, changes, fields.title);
    const { data } = await app.pulls.create({ ...at, head, base: "main", title: "Change", ...fields });
    return { sha, id: data.node_id, pull: { ...at, pull_number: data.number } };
  }

  async function quiet() {
    while (github.activity().jobs + github.activity().deliveries > 0) await setImmediate();
  }

  return { github, repository, dir, clock, client, jwt, installation_id, app, ...users, tip, commit, openPull, quiet };
}

export const statusOf = (request) =>
  request.then(
    ({ status }) => status,
    ({ status }) => status,
  );

export const untilAborted = ({ signal }) =>
  new Promise((resolve) => signal.addEventListener("abort", () => resolve({ conclusion: "failure", log: "stopped" })));
