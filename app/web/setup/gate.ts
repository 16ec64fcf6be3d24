import { randomBytes } from "node:crypto";
import { generateCookie } from "hono/cookie";
import { parse } from "hono/utils/cookie";
import type { Logger } from "pino";
import { type Clock, DAY, SECOND } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { messageOf, RateLimited, UserError } from "../../errors.ts";
import { statusOf } from "../../github/errors.ts";
import { type Call, HttpError, type Route, readBody } from "../../runtime/http.ts";
import { sameSecret } from "../auth/forms.ts";
import { queryOf, redirect } from "../respond.ts";
import { render } from "./frame.ts";
import { lockedPage, problemPage } from "./pages.ts";
import { noteProgress, type Pass, readProgress } from "./progress.ts";
import { type Env, hasCredentials, withSaved } from "./saved.ts";

const COOKIE = "legion-setup";
const LINK_MS = DAY;
const SESSION_MS = 7 * DAY;

export const newSecret = (): string => randomBytes(24).toString("base64url");

/** The path of a link that lets in one browser. It takes the place of any earlier one. */
export function newLink(env: Env, clock: Clock): string {
  const token = newSecret();
  noteProgress(env, { link: { digest: digest(token), until: clock.now() + LINK_MS } });
  return `/setup?token=${token}`;
}

/** A request from a browser that was let in. */
export interface Asked {
  request: Call;
  query: URLSearchParams;
  /** What was posted. */
  form: Env;
  /** For the forms of the answer. Another site cannot know it. */
  token: string;
}

export type Pages = Record<string, (asked: Asked) => Promise<Response>>;

export interface Site {
  /** Without what is saved. */
  env: Env;
  clock: Clock;
  log: Logger;
}

/** Only a browser that brought a link gets to these pages, and whatever goes wrong, it is answered with a page. */
export function guarded(site: Site, pages: Pages): Record<string, Route> {
  // An old tab may ask for a step that is over, or not yet due.
  const onward = async () => redirect("/setup");
  const all = { ...pages, "GET /setup/:rest{.*}": onward, "POST /setup/:rest{.*}": onward, "POST /setup": onward };
  return Object.fromEntries(
    Object.entries(all).map(([name, page]) => [
      name,
      (request: Call) => admit(site, request, page).catch((error: unknown) => explain(site, request, error)),
    ]),
  );
}

async function admit({ env, clock }: Site, request: Call, page: Pages[string]): Promise<Response> {
  const { link, sessions } = readProgress(env);
  const isLive = ({ until }: Pass) => clock.now() < until;
  const opens = (pass: Pass, secret: string) => isLive(pass) && sameSecret(digest(secret), pass.digest);
  const query = queryOf(request);
  if (link && opens(link, query.get("token") ?? "")) {
    const session = newSecret();
    const pass = { digest: digest(session), until: clock.now() + SESSION_MS };
    noteProgress(env, { link: undefined, sessions: [...sessions.filter(isLive), pass] });
    const secure = request.req.header("x-forwarded-proto") === "https";
    // Lax, not Strict: GitHub sends the browser back here.
    const options = { path: "/setup", httpOnly: true, sameSite: "Lax", secure, maxAge: SESSION_MS / SECOND } as const;
    return redirect("/setup", [generateCookie(COOKIE, session, options)]);
  }

  const session = parse(request.req.header("cookie") ?? "")[COOKIE] ?? "";
  if (!sessions.some((pass) => opens(pass, session)))
    return render(lockedPage({ hasApp: hasCredentials(withSaved(env)), fromGitHub: query.has("code") }), 403);
  const token = digest("form", session);
  if (request.req.method !== "POST") return page({ request, query, token, form: {} });

  const posted = new URLSearchParams((await readBody(request, 16_384)).toString());
  if (!sameSecret(posted.get("token") ?? "", token))
    throw new HttpError(403, "That form is from an older tab, or from another site. Nothing was changed.");
  const form = Object.fromEntries(Array.from(posted, ([name, value]) => [name, value.trim()]));
  return page({ request, query, token, form });
}

function explain({ log }: Site, request: Call, err: unknown): Promise<Response> {
  if (err instanceof HttpError) return render(problemPage(err.message), err.status);
  if (err instanceof UserError) return render(problemPage(err.message), 500);
  if (err instanceof RateLimited) return render(problemPage(`${err.message} Try again then.`), 503);
  // Without the query, which may hold GitHub's code.
  log.error({ err, path: request.req.path }, "A set-up page failed");
  return statusOf(err)
    ? render(problemPage(`GitHub failed (HTTP ${statusOf(err)}: ${messageOf(err).slice(0, 200)}). Try again.`), 503)
    : render(problemPage("Try again in a moment. Legion's log has the cause."), 500);
}
