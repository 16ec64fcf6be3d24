import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Clock } from "../../clock.ts";
import { messageOf } from "../../errors.ts";
import { answerGraphql, answerToken, type Endpoint } from "./endpoint.ts";
import type { Fault, SandboxLinear, SandboxUser } from "./handle.ts";
import { updateIssue } from "./issue-changes.ts";
import { issueById } from "./issues.ts";
import { createLabel } from "./labels.ts";
import { Store, type User } from "./store.ts";
import { Webhooks } from "./webhooks.ts";

async function route(endpoint: Endpoint, request: IncomingMessage): Promise<Fault["answer"]> {
  const [path = "", query] = (request.url ?? "").split("?");
  const { uploads, oauth, accounts } = endpoint.store;
  if (uploads.has(path)) {
    const { authorization } = request.headers;
    const isKnown = oauth.accepts(authorization) || accounts.some(({ token }) => token === authorization);
    return isKnown ? { status: 200, body: uploads.get(path) } : { status: 401 };
  }
  switch (`${request.method} ${path}`) {
    case "POST /graphql":
      return answerGraphql(endpoint, request);
    case "POST /oauth/token":
      return answerToken(endpoint, request);
    case "GET /oauth/authorize":
      return endpoint.store.oauth.authorize(new URLSearchParams(query));
    default:
      return { status: 404, body: { errors: [{ message: "The sandbox's Linear answers POST /graphql, and OAuth." }] } };
  }
}

function send(response: ServerResponse, answer: Fault["answer"]): void {
  if (answer === "drop") {
    response.destroy();
    return;
  }
  response.writeHead(answer.status, { "content-type": "application/json; charset=utf-8", ...answer.headers });
  response.end(Buffer.isBuffer(answer.body) ? answer.body : JSON.stringify(answer.body ?? {}));
}

function registerIn<T>(set: Set<T>): (item: T) => () => void {
  return (item) => {
    set.add(item);
    return () => void set.delete(item);
  };
}

const describe = ({ id, email, name }: User): SandboxUser => ({ id, email, name });

/** Serves a Linear workspace on loopback, with one team, its usual states and the label `legion`. */
export async function startLinear({ clock }: { clock: Clock }): Promise<SandboxLinear> {
  const store = new Store(clock);
  const team = store.addTeam("ENG", "Engineering");
  const app = store.addUser("app", "Legion");
  const member = store.addUser("member", "Member");
  const outsider = store.addUser("outsider", "Outsider");
  const otherAgent = store.addUser("other-agent", "Another agent");
  member.user.admin = true;
  otherAgent.user.app = true;
  createLabel(store, { name: "legion" });

  const webhooks = new Webhooks();
  const endpoint: Endpoint = { store, webhooks, hooks: new Set(), listeners: new Set() };
  const server = createServer((request, response) => {
    route(endpoint, request)
      .catch((error) => ({ status: 500, body: { errors: [{ message: messageOf(error) }] } }))
      .then((answer) => send(response, answer));
  });
  // Closing idle connections would race with clients that reuse them.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = server.address();
  if (typeof address !== "object" || !address) throw new Error("The sandbox's Linear has no TCP address.");

  return {
    apiUrl: `http://127.0.0.1:${address.port}/graphql`,
    webhookSecret: webhooks.secret,
    tokens: { app: app.token, member: member.token, outsider: outsider.token },
    users: { member: describe(member.user), outsider: describe(outsider.user) },
    team: { id: team.id, key: "ENG" },
    oauth: {
      clientId: store.oauth.clientId,
      clientSecret: store.oauth.clientSecret,
      authorizeUrl: `http://127.0.0.1:${address.port}/oauth/authorize`,
    },
    agent: describe(store.agent),
    otherAgent: describe(otherAgent.user),
    revokeApp() {
      store.oauth.revoke();
      const about = { organizationId: store.organization.id, oauthClientId: store.oauth.clientId };
      webhooks.emit("OAuthApp", { type: "OAuthApp", action: "revoked", createdAt: store.timestamp(), ...about });
    },
    applyTriageRule(issueId, change, { unrecorded } = {}) {
      const issue = issueById(store, issueId);
      const history = [...issue.history];
      updateIssue({ store, webhooks, viewer: issue.creator, byRule: true }, issue, change);
      if (unrecorded) issue.history = history;
    },
    attach(bytes) {
      const path = `/${store.organization.id}/${randomUUID()}/${randomUUID()}`;
      store.uploads.set(path, bytes);
      return `http://127.0.0.1:${address.port}${path}`;
    },
    addGuidance: (text) => void store.guidance.push(text),
    deliverTo(url) {
      webhooks.url = url;
    },
    onExchange: registerIn(endpoint.listeners),
    intercept: registerIn(endpoint.hooks),
    filterDeliveries: registerIn(webhooks.filters),
    deliveries: webhooks.deliveries,
    redeliver: (delivery) => webhooks.send(delivery),
    activity: () => ({ deliveries: webhooks.pending }),
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await Promise.all([closed, webhooks.stop()]);
    },
  };
}
