import { createHash, timingSafeEqual } from "node:crypto";
import { type Call, HttpError, readBody } from "../../runtime/http.ts";
import type { Viewer } from "./viewers.ts";

export function sameSecret(given: string, expected: string): boolean {
  const hash = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(given), hash(expected));
}

/** A path to go on to. It is always put after the App's own address, so it cannot lead to another site. */
export function localPath(path: string | null | undefined): string {
  return path && /^\/(?![/\\])[\x21-\x7e]{0,1000}$/.test(path) ? path : "/";
}

/** Takes a form only from the dashboard's own pages. */
export async function readForm(
  request: Call,
  { viewer, appUrl }: { viewer: Viewer; appUrl: string },
): Promise<URLSearchParams> {
  const own = new URL(appUrl).origin;
  const { origin = own, "sec-fetch-site": site = "same-origin" } = request.env.incoming.headers;
  const form = new URLSearchParams((await readBody(request, 4096)).toString());
  if (origin === own && site === "same-origin" && sameSecret(form.get("token") ?? "", viewer.formToken)) return form;
  throw new HttpError(403, `That request did not come from the dashboard. Open ${appUrl} and try again there.`);
}
