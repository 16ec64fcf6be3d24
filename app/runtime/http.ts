import { createServer, type Server } from "node:http";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono } from "hono";
import type { Logger } from "pino";
import { z } from "zod";
import { RateLimited } from "../errors.ts";

/** A refusal whose message is meant for the caller. */
export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** One request to the App. */
export type Call = Context<{ Bindings: HttpBindings }>;

/** Returns the JSON to answer with, or a `Response` for anything else. */
export type Route = (call: Call) => Promise<unknown>;

/** `route` is the name that a route was given, never what a caller sent. */
export interface Answered {
  route: string;
  status: number;
  ms: number;
}

/** The key of the route that answers a browser at an address which has no other. */
export const LOST_BROWSER = "lost browser";

/** Routes are keyed by method and path, such as `GET /ping` or `GET /tasks/:id`. */
export function jsonServer(routes: Record<string, Route>, log: Logger, observe?: (answered: Answered) => void): Server {
  const serve = (name: string, route: Route) => async (call: Call) => {
    const { incoming, outgoing } = call.env;
    const delivery = call.req.header("x-github-delivery") ?? call.req.header("linear-delivery");
    const began = performance.now();
    let status = 200;
    const reply = await route(call).catch((err) => {
      status = err instanceof HttpError ? err.status : err instanceof RateLimited ? 503 : 500;
      if (err instanceof HttpError) return { error: err.message };
      log.error({ err, route: name, delivery }, "A request failed");
      return { error: "The App could not do that just now. Try again." };
    });
    if (reply instanceof Response) status = reply.status;
    const answered = { route: name, status, ms: Math.round(performance.now() - began) };
    observe?.(answered);
    const level = !delivery ? "debug" : status < 400 ? "info" : "warn";
    log[level]({ ...answered, delivery, event: call.req.header("x-github-event") }, "Answered a request");
    // A body that was refused unread must not be read after all, to keep the connection.
    if (incoming.method !== "GET" && !incoming.complete) outgoing.setHeader("connection", "close");
    if (reply instanceof Response) return reply;
    // Building a `Response` would cost more than taking a webhook does.
    outgoing.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
    return RESPONSE_ALREADY_SENT;
  };
  const app = new Hono<{ Bindings: HttpBindings }>();
  const { [LOST_BROWSER]: lostBrowser, ...known } = routes;
  for (const [name, route] of Object.entries(known)) {
    const [method = "", path = ""] = name.split(" ");
    app.on(method, path, serve(name.replace(/:.*/, "*"), route));
  }
  app.notFound(
    serve("unknown", async (call) => {
      if (lostBrowser && call.req.header("accept")?.includes("text/html")) return lostBrowser(call);
      throw new HttpError(404, "There is no such route.");
    }),
  );
  return createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false, autoCleanupIncoming: false }));
}

export function header(request: Call, name: string): string {
  const value = request.req.header(name);
  if (!value) throw new HttpError(400, `The header ${name} is missing.`);
  return value;
}

export function readBody({ env: { incoming: request } }: Call, mostBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = () => reject(new HttpError(413, `The body is larger than ${mostBytes} bytes.`));
    if (Number(request.headers["content-length"]) > mostBytes) return refuse();
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > mostBytes) refuse();
      else chunks.push(chunk);
    });
    request.on("end", () => resolve(Buffer.concat(chunks))).on("error", reject);
  });
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new HttpError(400, "The body is not JSON.");
  }
}

export async function readJson<T>(request: Call, schema: z.ZodType<T>, mostBytes = 64 * 1024): Promise<T> {
  const parsed = schema.safeParse(parseJson((await readBody(request, mostBytes)).toString()));
  if (parsed.success) return parsed.data;
  throw new HttpError(422, z.prettifyError({ issues: parsed.error.issues.slice(0, 10) }));
}
