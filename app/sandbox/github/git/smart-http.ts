import { spawn } from "node:child_process";
import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { authenticate, authorize, write } from "../auth.ts";
import { mustUsePull } from "../pulls/rules.ts";
import { announceRef } from "../refs.ts";
import { Refusal, type Reply, readBody } from "../replies.ts";
import { actorOf, findRepo } from "../router.ts";
import type { Hub, Repo, User } from "../state.ts";
import { gitEnvironment } from "./program.ts";

export const GIT_PATH = /^\/([^/]+)\/([^/]+?)(?:\.git)?(\/(?:info\/refs|git-upload-pack|git-receive-pack))$/;

export async function serveGit(hub: Hub, url: URL, request: IncomingMessage): Promise<Reply> {
  const [, owner = "", name = "", service = ""] = GIT_PATH.exec(url.pathname) ?? [];
  const repo = findRepo(hub, owner, name);
  const body = await readBody(request);
  const env = {
    ...gitEnvironment(),
    GIT_PROJECT_ROOT: repo.git.dir,
    GIT_HTTP_EXPORT_ALL: "1",
    PATH_INFO: service,
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers["content-type"],
    CONTENT_LENGTH: String(body.length),
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    GIT_PROTOCOL: String(request.headers["git-protocol"] ?? ""),
  };
  if (service !== "/git-receive-pack" && url.searchParams.get("service") !== "git-receive-pack")
    return backend(env, body);

  const caller = await authenticate(hub, request.headers.authorization);
  if (caller.kind === "anonymous")
    return {
      ...new Refusal(401, "A push needs a token").reply,
      headers: { "www-authenticate": 'Basic realm="GitHub"' },
    };
  authorize(caller, repo, write("contents"));
  const pusher = actorOf(caller);
  const branch = repo.settings.default_branch;
  const closed = mustUsePull(repo, branch, pusher) && {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "receive.hideRefs",
    GIT_CONFIG_VALUE_0: `refs/heads/${branch}`,
  };
  const receive = () => backend({ ...env, ...closed, REMOTE_USER: pusher.login }, body);
  return service === "/info/refs" ? receive() : push(repo, pusher, receive);
}

async function push(repo: Repo, pusher: User, receive: () => Promise<Reply>): Promise<Reply> {
  while (repo.pushes) await repo.pushes;
  const pushing = receive().then((reply) => {
    const [before, after] = [repo.git.refs, repo.git.refsOnDisk()];
    const updates = [...new Set([...before.keys(), ...after.keys()])]
      .map((ref) => ({ ref, before: before.get(ref), after: after.get(ref), actor: pusher }))
      .filter((update) => update.before !== update.after);
    repo.git.refs = after;
    for (const update of updates) announceRef(repo, update);
    return reply;
  });
  const release = () => {
    repo.pushes = undefined;
  };
  repo.pushes = pushing.then(release, release);
  return pushing;
}

async function backend(env: NodeJS.ProcessEnv, body: Buffer): Promise<Reply> {
  const child = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  const ended = new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
  // The backend may refuse before it has read the request; its answer says why.
  child.stdin.on("error", () => {}).end(body);
  const [output] = await Promise.all([buffer(child.stdout), ended]);
  const split = output.indexOf("\r\n\r\n");
  const lines = output
    .subarray(0, split)
    .toString()
    .matchAll(/^([\w-]+): (.*)$/gm);
  const { status = "200", ...headers } = Object.fromEntries(
    Array.from(lines, ([, key = "", value = ""]) => [key.toLowerCase(), value]),
  );
  return { status: Number.parseInt(status, 10), headers, body: output.subarray(split + 4) };
}
