import { digest } from "../../digest.ts";
import type { Route } from "../../runtime/http.ts";
import { SCRIPT } from "./script.ts";
import { STYLE } from "./style.ts";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#4f46e5"/><path d="m5.5 7.5 3.5 4.5-3.5 4.5m5-9 3.5 4.5-3.5 4.5m5-9 3.5 4.5-3.5 4.5" fill="none" stroke="#fff" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"/></svg>`;

/** The name holds a digest of the content, so a browser may keep it for good. */
function asset(ending: string, type: string, body: string) {
  return { path: `/assets/${digest(body).slice(0, 12)}.${ending}`, type: `${type}; charset=utf-8`, body };
}

export const ASSETS = {
  icon: asset("svg", "image/svg+xml", ICON),
  style: asset("css", "text/css", STYLE),
  script: asset("js", "text/javascript", SCRIPT),
};

export function assetRoutes(): Record<string, Route> {
  const always = { "cache-control": "public, max-age=31536000, immutable", "x-content-type-options": "nosniff" };
  return Object.fromEntries(
    Object.values(ASSETS).map(({ path, type, body }) => [
      `GET ${path}`,
      async () => new Response(body, { headers: { ...always, "content-type": type } }),
    ]),
  );
}
