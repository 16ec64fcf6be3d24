import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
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

/** Returns the JSON to answer with, or a `Response` for anything else. */
export type Route = (request: IncomingMessage) => Promise<unknown>;

/** `route` is the name that a route was given, never what a caller sent. */
export interface Answered {
  route: string;
  status: number;
  ms: number;
}

/** Routes are keyed by method and path, such as `GET /ping`. One such as `GET /tasks/*` takes all that is below it. */
export function jsonServer(routes: Record<string, Route>, log: Logger, observe?: (answered: Answered) => void): Server {
  const byName = new Map(Object.entries(routes));
  return createServer(async (request, response) => {
    const name = `${request.method} ${request.url?.split("?")[0]}`;
    const matched = [name, name.replace(/^(\S+ \/[^/]+)\/.*/, "$1/*")].find((each) => byName.has(each));
    const delivery = request.headers["x-github-delivery"] ?? request.headers["linear-delivery"];
    const began = performance.now();
    const note = (status: number) => {
      const answered = { route: matched ?? "unknown", status, ms: Math.round(performance.now() - began) };
      observe?.(answered);
      const level = !delivery ? "debug" : status < 400 ? "info" : "warn";
      log[level]({ ...answered, delivery, event: request.headers["x-github-event"] }, "Answered a request");
    };
    const answer = (status: number, body: unknown) => {
      note(status);
      // A body that was refused unread must not be read after all, to keep the connection.
      const closing = request.complete ? {} : { connection: "close" };
      response.writeHead(status, { "content-type": "application/json", ...closing }).end(JSON.stringify(body));
    };
    try {
      const route = byName.get(matched ?? "");
      if (!route) throw new HttpError(404, "There is no such route.");
      const reply = await route(request);
      if (!(reply instanceof Response)) return answer(200, reply);
      note(reply.status);
      await send(reply, { request, response });
    } catch (err) {
      if (err instanceof HttpError) return answer(err.status, { error: err.message });
      log.error({ err, route: name, delivery }, "A request failed");
      answer(err instanceof RateLimited ? 503 : 500, { error: "The App could not do that just now. Try again." });
    }
  });
}

async function send(reply: Response, { request, response }: { request: IncomingMessage; response: ServerResponse }) {
  const closing = request.method === "GET" || request.complete ? [] : ["connection", "close"];
  response.writeHead(reply.status, [...reply.headers, closing].flat());
  // A reader who goes away in the middle is no error of the App's.
  if (reply.body) await pipeline(reply.body, response).catch(() => {});
  else response.end();
}

export function header(request: IncomingMessage, name: string): string {
  const value = request.headers[name];
  if (typeof value !== "string" || value === "") throw new HttpError(400, `The header ${name} is missing.`);
  return value;
}

export function readBody(request: IncomingMessage, mostBytes: number): Promise<Buffer> {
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

export async function readJson<T>(request: IncomingMessage, schema: z.ZodType<T>, mostBytes = 64 * 1024): Promise<T> {
  const parsed = schema.safeParse(parseJson((await readBody(request, mostBytes)).toString()));
  if (parsed.success) return parsed.data;
  throw new HttpError(422, z.prettifyError({ issues: parsed.error.issues.slice(0, 10) }));
}
