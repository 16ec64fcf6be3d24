import type { IncomingMessage, ServerResponse } from "node:http";

export interface Reply {
  status: number;
  /** A buffer is sent as it is, anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
}

/** An answer that GitHub would give in place of doing what was asked. */
export class Refusal extends Error {
  readonly reply: Reply;

  constructor(status: number, message: string, errors?: unknown[]) {
    super(message);
    const body = { message, errors, documentation_url: "https://docs.github.com/rest", status: String(status) };
    this.reply = { status, body };
  }
}

export function invalid(resource: string, message: string, code = "custom"): Refusal {
  return new Refusal(422, "Validation Failed", [{ resource, code, message }]);
}

export function found<T>(value: T | undefined): T {
  if (value === undefined) throw new Refusal(404, "Not Found");
  return value;
}

export const ok = (body: unknown): Reply => ({ status: 200, body });
export const created = (body: unknown): Reply => ({ status: 201, body });
export const noContent: Reply = { status: 204 };

export function plainText(text: string): Reply {
  const headers = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
  return { status: 200, body: Buffer.from(text), headers };
}

function positive(text: string | null, fallback: number): number {
  const value = Number.parseInt(text ?? "", 10);
  return value > 0 ? value : fallback;
}

/** The page of `items` that `url` asks for, with its `Link` header. */
export function paged<T>(url: URL, items: T[], shape: (page: T[]) => unknown): Reply {
  const size = Math.min(100, positive(url.searchParams.get("per_page"), 30));
  const page = positive(url.searchParams.get("page"), 1);
  const last = Math.ceil(items.length / size);
  const targets = { ...(page < last && { next: page + 1, last }), ...(page > 1 && { prev: page - 1, first: 1 }) };
  const links = Object.entries(targets).map(([relation, number]) => {
    const target = new URL(url);
    target.searchParams.set("page", String(number));
    return `<${target}>; rel="${relation}"`;
  });
  const body = shape(items.slice((page - 1) * size, page * size));
  return { status: 200, body, headers: links.length > 0 ? { link: links.join(", ") } : {} };
}

export function list<T>(url: URL, items: T[], shape: (item: T) => unknown): Reply {
  return paged(url, items, (page) => page.map((item) => shape(item)));
}

/** A body is wanted as bytes for its ETag, for listeners and for sending. */
const serialised = new WeakMap<object, Buffer>();

export function bytesOf({ body }: Reply): Buffer {
  if (Buffer.isBuffer(body)) return body;
  if (typeof body !== "object" || !body) return Buffer.from(body === undefined ? "" : JSON.stringify(body));
  const bytes = serialised.get(body) ?? Buffer.from(JSON.stringify(body));
  serialised.set(body, bytes);
  return bytes;
}

export function send(response: ServerResponse, reply: Reply): void {
  const type = reply.body === undefined ? {} : { "content-type": "application/json; charset=utf-8" };
  response.writeHead(reply.status, { ...type, ...reply.headers }).end(bytesOf(reply));
}

export async function readBody(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of request) chunks.push(chunk);
  return Buffer.concat(chunks);
}
