import { createServer, type IncomingMessage, type Server } from "node:http";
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

/** Returns the JSON to answer with. */
export type Route = (request: IncomingMessage) => Promise<unknown>;

/** Routes are keyed by method and path, such as `GET /ping`. */
export function jsonServer(routes: Record<string, Route>, log: Logger): Server {
  const byName = new Map(Object.entries(routes));
  return createServer(async (request, response) => {
    const name = `${request.method} ${request.url?.split("?")[0]}`;
    const answer = (status: number, body: unknown) => {
      // A body that was refused unread must not be read after all, to keep the connection.
      const closing = request.complete ? {} : { connection: "close" };
      response.writeHead(status, { "content-type": "application/json", ...closing }).end(JSON.stringify(body));
    };
    try {
      const route = byName.get(name);
      if (!route) throw new HttpError(404, "There is no such route.");
      answer(200, await route(request));
    } catch (err) {
      if (err instanceof HttpError) return answer(err.status, { error: err.message });
      log.error({ err, route: name }, "A request failed");
      answer(err instanceof RateLimited ? 503 : 500, { error: "The App could not do that just now. Try again." });
    }
  });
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
