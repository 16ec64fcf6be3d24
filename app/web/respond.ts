import { type Call, HttpError } from "../runtime/http.ts";
import type { Html } from "./html.ts";

const POLICY = [
  "default-src 'none'",
  ...["script-src", "style-src", "img-src", "connect-src", "form-action"].map((name) => `${name} 'self'`),
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join("; ");

/** On everything that a signed-in person is sent. */
export const PRIVATE = {
  "cache-control": "no-store",
  "content-security-policy": POLICY,
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  // With no referrer at all, a browser would send `Origin: null` with the dashboard's own forms.
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
};

export async function page(content: Html, status = 200): Promise<Response> {
  const headers = { ...PRIVATE, "content-type": "text/html; charset=utf-8" };
  return new Response(String(await content), { status, headers });
}

export function redirect(location: string, cookies: string[] = []): Response {
  const headers = new Headers({ location, "cache-control": "no-store" });
  for (const cookie of cookies) headers.append("set-cookie", cookie);
  return new Response(null, { status: 303, headers });
}

/** One answer for what does not exist and for what is not this person's to see. */
export function notFound(): HttpError {
  return new HttpError(404, "There is nothing here, or it belongs to a repository that you cannot read.");
}

export function queryOf({ req }: Call): URLSearchParams {
  return new URL(req.url).searchParams;
}
