import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { setTimeout } from "node:timers/promises";
import { SECOND } from "../../clock.ts";
import { Api, replyTo } from "./api.ts";
import { attach, SIGNED_PATH, serveAttachment } from "./attachments.ts";
import { issueToken } from "./auth.ts";
import { GIT_PATH, serveGit } from "./git/smart-http.ts";
import type { GitHubOptions, SandboxGitHub } from "./handle.ts";
import { createHub } from "./hub.ts";
import { keyPair } from "./keys.ts";
import { ISSUER_PATH, serveOidc, signOidcToken } from "./oidc.ts";
import { PAGE_PATH, servePage } from "./pages.ts";
import { send } from "./replies.ts";
import { createRepository } from "./repositories.ts";
import { isFormPage, serveFormPage } from "./routes/registration.ts";
import { webUrl } from "./shapes/accounts.ts";
import type { Hub, User } from "./state.ts";

/** How long a stopping sandbox waits for the jobs it has aborted. */
const GRACE = 5 * SECOND;

async function serve(hub: Hub, api: Api, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const url = new URL(hub.url + request.url);
  const path = url.pathname;
  if (path.startsWith(ISSUER_PATH)) send(response, await serveOidc(hub, url, request.headers.authorization));
  else if (path.startsWith(SIGNED_PATH)) send(response, serveAttachment(hub, url));
  else if (GIT_PATH.test(path)) send(response, await serveGit(hub, url, request));
  else if (request.method === "GET" && PAGE_PATH.test(path)) send(response, servePage(hub, url));
  else if (isFormPage(path)) send(response, await serveFormPage(hub, url, request));
  else await api.serve(url, request, response);
}

function addUser(hub: Hub, { login, permission, bot }: Parameters<SandboxGitHub["addUser"]>[0]): string {
  const user: User = hub.users.get(login.toLowerCase()) ?? {
    id: hub.nextId(),
    login,
    permission,
    type: bot ? "Bot" : "User",
  };
  user.permission = permission;
  hub.users.set(login.toLowerCase(), user);
  return issueToken(hub, { kind: "user", user });
}

function addTo<T>(set: Set<T>): (item: T) => () => void {
  return (item) => {
    set.add(item);
    return () => void set.delete(item);
  };
}

/** Starts a local GitHub on a free loopback port. */
export async function startGitHub(options: GitHubOptions): Promise<SandboxGitHub> {
  const [{ privateKey }] = await Promise.all([keyPair("app"), keyPair("oidc")]);
  // Idle connections stay open, or a client could send a request down one as it closes.
  const server = createServer({ keepAliveTimeout: 0 }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = server.address();
  if (!address || typeof address === "string") throw new Error("The local GitHub has no port.");
  const hub = createHub(`http://127.0.0.1:${address.port}`, options);
  const { actions, webhooks } = hub;
  const api = new Api(hub);
  server.on("request", (request, response) => {
    serve(hub, api, request, response).catch((error) => send(response, replyTo(error)));
  });

  return {
    apiUrl: hub.url,
    oidcIssuer: hub.url + ISSUER_PATH,
    app: {
      id: hub.app.id,
      slug: hub.app.slug,
      privateKey: privateKey.export({ type: "pkcs1", format: "pem" }).toString(),
      webhookSecret: webhooks.secret,
    },
    tokens: {
      admin: addUser(hub, { login: "admin", permission: "admin" }),
      writer: addUser(hub, { login: "writer", permission: "write" }),
      reader: addUser(hub, { login: "reader", permission: "read" }),
      ci: issueToken(hub, {
        kind: "installation",
        user: actions.bot,
        app: actions,
        grants: actions.grants,
        expiresAt: Number.POSITIVE_INFINITY,
      }),
    },
    addUser: (user) => addUser(hub, user),
    async createRepository(repository) {
      const repo = createRepository(hub, options.dir, repository);
      const { id, fullName, settings, git } = repo;
      return { id, fullName, defaultBranch: settings.default_branch, gitUrl: `${webUrl(repo)}.git`, gitDir: git.dir };
    },
    attach: (bytes) => attach(hub, bytes),
    deliverTo(url) {
      webhooks.url = url;
    },
    requests: api.requests,
    onExchange: addTo(api.listeners),
    intercept: addTo(api.hooks),
    filterDeliveries: addTo(webhooks.filters),
    deliveries: webhooks.deliveries,
    redeliver: (delivery) => webhooks.send(delivery),
    expireInstallationTokens() {
      for (const [token, caller] of hub.tokens)
        if (caller.kind === "installation" && caller.app === hub.app) hub.tokens.delete(token);
    },
    actAsEnterpriseServer() {
      hub.enterprise = true;
    },
    signOidcToken: (claims) => signOidcToken(hub, claims),
    activity: () => ({ deliveries: webhooks.active, jobs: hub.working.size }),
    async stop() {
      hub.stopped = true;
      webhooks.stop();
      for (const job of hub.working.keys()) job.abort.abort();
      const waiting = new AbortController();
      await Promise.race([Promise.all(hub.working.values()), setTimeout(GRACE, undefined, { signal: waiting.signal })]);
      waiting.abort();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await Promise.all([closed, ...Array.from(hub.repos.values(), (repo) => repo.pushes)]);
    },
  };
}
