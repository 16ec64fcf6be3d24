import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Dispatcher } from "undici";
import { z } from "zod";
import { parseJson } from "../failure.ts";
import type { Upstream } from "./credentials.ts";
import { Meter } from "./meter.ts";
import type { Metering } from "./prices.ts";
import { brokenAnswer, type Refusal, refusalIn } from "./refusals.ts";
import { type Route, routeOf } from "./routes.ts";
import { type ModelRequest, UpstreamClient } from "./upstream.ts";

const LARGEST_REQUEST = 32 * 1024 * 1024;

export interface ProxyOptions {
  upstream: Upstream;
  /** Awaited before each request that costs money. False turns the request away. */
  admit(body: Buffer): Promise<boolean>;
  /** Called before the client sees the end of the answer, and so before its next request. */
  onUsage(metering: Metering): void;
  /** Not `final` when the proxy or the CLI will ask again. */
  onRefusal(refusal: Refusal, final: boolean): void;
}

export interface KeyProxy {
  url: string;
  /** What the agent is given in place of a key. It is worth nothing anywhere else. */
  dummyKey: string;
  /** Whether a request is under way. */
  busy(): boolean;
  /** Ends the requests that are under way, and waits until they are metered. */
  interrupt(): Promise<void>;
  close(): Promise<void>;
}

/** Serves one upstream's model API on loopback, so that the real key stays in this process. */
export async function startProxy(options: ProxyOptions): Promise<KeyProxy> {
  const dummyKey = `legion-${randomBytes(24).toString("hex")}`;
  const client = new UpstreamClient(options.upstream);
  const underWay = new Set<Promise<unknown>>();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, method, url = "" } = request;
    const presented = [headers["x-api-key"], headers["x-goog-api-key"], headers.authorization?.replace(/^Bearer /, "")];
    if (!presented.includes(dummyKey)) return turnAway(response, 401, "This is not the session's key.");
    const route = method === "POST" ? routeOf(url, options.upstream) : undefined;
    if (!route) return turnAway(response, 404, "Legion forwards only requests to a model.");

    const left = new AbortController();
    response.on("close", () => left.abort());
    const body = await buffer(bounded(request));
    if (route.billed && !(await Promise.race([options.admit(body), once(left.signal, "abort").then(() => false)]))) {
      return turnAway(response, 400, "Legion has ended this turn.");
    }
    const sent = { route, headers, body, signal: left.signal };
    const answer = await client.send(sent, (refusal) => options.onRefusal(refusal, false));
    if (answer.type === "accepted") return relay({ sent, answer: answer.response, response, options });
    if (answer.type === "rejected") return reply(response, answer.status, answer.body);
    // A gateway may well refuse to count tokens and still serve the model.
    if (route.billed) options.onRefusal(answer.refusal, true);
    turnAway(response, 400, answer.refusal.message);
  }

  const server = createServer((request, response) => {
    const work = serve(request, response)
      .catch(() => response.destroy())
      .finally(() => underWay.delete(work));
    underWay.add(work);
  });
  // A connection that is closed while idle can race with the request that follows a long tool call.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = z.object({ port: z.number() }).parse(server.address());

  const interrupt = async () => {
    server.closeAllConnections();
    await Promise.all(underWay);
  };
  return {
    url: `http://127.0.0.1:${port}`,
    dummyKey,
    busy: () => underWay.size > 0,
    interrupt,
    async close() {
      server.close();
      await interrupt();
      await client.close();
    },
  };
}

async function* bounded(request: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes > LARGEST_REQUEST) throw new Error("The request is larger than any provider takes.");
    yield chunk;
  }
}

async function relay(exchange: {
  sent: ModelRequest;
  answer: Dispatcher.ResponseData;
  response: ServerResponse;
  options: ProxyOptions;
}): Promise<void> {
  const { sent, answer, response, options } = exchange;
  const type = String(answer.headers["content-type"] ?? "application/json");
  const meter = new Meter({
    dialect: sent.route.dialect,
    streamed: /event-?stream/.test(type),
    framed: type.includes("amazon.eventstream"),
    bytes: sent.body.length,
  });
  let settled = !sent.route.billed;
  const settle = (cut = false) => {
    if (settled) return;
    settled = true;
    const tokens = meter.tokens();
    const charged = meter.dollars ?? (Number(answer.headers["x-litellm-response-cost"]) || undefined);
    options.onUsage({ model: modelOf(sent.route, sent.body), tokens, answeredBy: meter.model, charged });
    const flaw = cut ? "was cut off" : meter.flaw();
    const refusal = meter.error
      ? refusalIn({ status: 200, body: meter.error }, options.upstream, Date.now())
      : flaw && !sent.signal.aborted && brokenAnswer(flaw);
    if (refusal) options.onRefusal(refusal, refusal.kind !== "rate-limit");
  };

  response.writeHead(answer.statusCode, { "content-type": type }).flushHeaders();
  try {
    for await (const chunk of answer.body) {
      meter.add(chunk);
      if (meter.complete) settle();
      if (!response.write(chunk)) await once(response, "drain", { signal: sent.signal });
    }
  } catch (error) {
    settle(true);
    throw error;
  }
  settle();
  response.end();
}

function modelOf(route: Route, body: Buffer): string {
  return route.model ?? z.object({ model: z.string() }).safeParse(parseJson(String(body))).data?.model ?? "";
}

function turnAway(response: ServerResponse, code: number, message: string): void {
  reply(response, code, JSON.stringify({ type: "error", error: { type: "invalid_request_error", code, message } }));
}

function reply(response: ServerResponse, status: number, body: string): void {
  response.writeHead(status, { "content-type": "application/json" }).end(body);
}
