import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf } from "../../errors.ts";
import { withHtml } from "./attachments.ts";
import { authenticate } from "./auth.ts";
import type { Exchange, Fault, PendingRequest, SandboxGitHub } from "./handle.ts";
import { rateLimit, rateLimitHeaders } from "./rate-limit.ts";
import { bytesOf, found, Refusal, type Reply, readBody, send } from "./replies.ts";
import { createRouter } from "./router.ts";
import { ROUTES } from "./routes/index.ts";
import type { Caller, Hub } from "./state.ts";

const findRoute = createRouter(ROUTES);

const NOT_ON_ENTERPRISE = /\/(sub_issues|parent|dependencies|merge-async)\b/;

export function replyTo(error: unknown): Reply {
  return error instanceof Refusal ? error.reply : { status: 500, body: { message: messageOf(error) } };
}

/** Takes a request through credentials, injected faults, its route, ETags and the rate limit. */
export class Api {
  readonly requests = { reads: 0, writes: 0 };
  readonly listeners = new Set<(exchange: Exchange) => void>();
  readonly hooks = new Set<Parameters<SandboxGitHub["intercept"]>[0]>();
  readonly #hub: Hub;

  constructor(hub: Hub) {
    this.#hub = hub;
  }

  async serve(url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const hub = this.#hub;
    const method = request.method ?? "GET";
    const body = parseJson(await readBody(request));
    const caller = await authenticate(hub, request.headers.authorization);
    const match = findRoute(method, url.pathname);
    const route = match?.route.name ?? `${method} ${url.pathname}`;
    const pending = { caller: this.#nameOf(caller), method, url: url.pathname + url.search, route, body };
    const metered = caller.kind === "installation" && caller.app === hub.app && route !== "GET /rate_limit";

    const carryOut = async () => {
      if (metered && rateLimit(hub).remaining === 0)
        throw new Refusal(403, `API rate limit exceeded for installation ID ${hub.installationId}.`);
      const { route, param } = found(hub.enterprise && NOT_ON_ENTERPRISE.test(pending.route) ? undefined : match);
      const query = (name: string) => url.searchParams.get(name) ?? undefined;
      const reply = await route.handle({ hub, caller, url, accept: request.headers.accept ?? "", body, param, query });
      return method === "GET" ? withHtml(hub, conditional(reply, request.headers), request.headers.accept) : reply;
    };

    const fault = await this.#faultFor(pending);
    const real = fault?.when === "before" ? undefined : await carryOut().catch(replyTo);
    if (metered && real?.status !== 304) {
      if (!hub.unlimited) hub.budget.used = rateLimit(hub).used + 1;
      this.requests[isRead(pending) ? "reads" : "writes"] += 1;
    }
    const answer = fault?.answer ?? real;
    // Listeners learn what happened, which after a lost answer is not what the caller learns.
    const outcome = real ?? answer;
    if (typeof outcome === "object") this.#announce(pending, outcome);
    if (typeof answer !== "object") return void response.destroy();
    const date = new Date(hub.clock.now()).toUTCString();
    send(response, { ...answer, headers: { date, ...(metered && rateLimitHeaders(hub)), ...answer.headers } });
  }

  #nameOf(caller: Caller): string {
    if (caller.kind === "anonymous") return "anonymous";
    return caller.user === this.#hub.app.bot ? "app" : caller.user.login;
  }

  async #faultFor(pending: PendingRequest): Promise<Fault | undefined> {
    for (const hook of [...this.hooks]) {
      const fault = await hook(pending);
      if (fault) return fault;
    }
    return undefined;
  }

  #announce(pending: PendingRequest, outcome: Reply): void {
    if (this.listeners.size === 0) return;
    const bytes = bytesOf(outcome);
    let reply: unknown;
    const exchange = {
      ...pending,
      status: outcome.status,
      // Few listeners read it.
      get reply() {
        if (Buffer.isBuffer(outcome.body)) return bytes.toString();
        if (bytes.length > 0) reply ??= JSON.parse(bytes.toString());
        return reply;
      },
    };
    for (const listener of [...this.listeners]) listener(exchange);
  }
}

function parseJson(bytes: Buffer): unknown {
  try {
    return bytes.length === 0 ? undefined : JSON.parse(bytes.toString());
  } catch {
    throw new Refusal(400, "Problems parsing JSON");
  }
}

function isRead({ method, route, body }: PendingRequest): boolean {
  if (route !== "POST /graphql") return method === "GET";
  return !(typeof body === "object" && body && "query" in body && /^\s*mutation\b/.test(String(body.query)));
}

/** An ETag holds only for the token and the media type that got it. */
function conditional(reply: Reply, asked: IncomingMessage["headers"]): Reply {
  if (reply.status !== 200) return reply;
  const hash = createHash("sha1").update(`${asked.accept}:${asked.authorization}:`);
  const etag = `W/"${hash.update(bytesOf(reply)).digest("hex")}"`;
  const headers = { ...reply.headers, etag };
  return asked["if-none-match"] === etag ? { status: 304, headers } : { ...reply, headers };
}
