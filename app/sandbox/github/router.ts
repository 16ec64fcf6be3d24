import { z } from "zod";
import { type Access, authorize } from "./auth.ts";
import { found, invalid, Refusal, type Reply } from "./replies.ts";
import type { Caller, Hub, Repo, User } from "./state.ts";

export interface Call {
  hub: Hub;
  caller: Caller;
  url: URL;
  accept: string;
  body: unknown;
  param(name: string): string;
  query(name: string): string | undefined;
}

export interface RepoCall extends Call {
  repo: Repo;
  /** Throws 401 for a caller with no token. */
  actor(): User;
}

export interface Route {
  /** As in GitHub's description: `GET /users/{username}`. */
  name: string;
  handle(call: Call): Reply | Promise<Reply>;
}

export function route(name: string, handle: Route["handle"]): Route {
  return { name, handle };
}

export function actorOf(caller: Caller): User {
  if (caller.kind === "anonymous") throw new Refusal(401, "Requires authentication");
  return caller.user;
}

/** `GET /issues` stands for `GET /repos/{owner}/{repo}/issues`. The handler is synchronous, and so atomic. */
export function repoRoute(name: string, access: Access, handle: (call: RepoCall) => Reply): Route {
  return route(name.replace(" ", " /repos/{owner}/{repo}").replace(/\/$/, ""), async (call) => {
    const repo = findRepo(call.hub, call.param("owner"), call.param("repo"));
    authorize(call.caller, repo, access);
    while (repo.pushes) await repo.pushes;
    const moved = repo.issues[Number(call.param("issue_number")) - 1]?.movedTo;
    if (moved) return redirect(call.url, `/repos/${moved.repo.fullName}/issues/${moved.issue.number}`);
    return handle({ ...call, repo, actor: () => actorOf(call.caller) });
  });
}

function redirect(url: URL, issuePath: string): Reply {
  const location = url.href.replace(/\/repos\/[^/]+\/[^/]+\/issues\/\d+/, issuePath);
  return { status: 301, headers: { location }, body: { message: "Moved Permanently", url: location } };
}

export function findRepo(hub: Hub, owner: string, name: string): Repo {
  return found(hub.repos.get(`${owner}/${name}`.toLowerCase()));
}

export function input<T>({ body }: Call, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(body ?? {});
  if (parsed.success) return parsed.data;
  const causes = parsed.error.issues.map((issue) => `${issue.path.join(".") || "request"}: ${issue.message}`);
  throw invalid("Request", causes.join("; "), "invalid");
}

export function limitedText(limit: number) {
  return z
    .string()
    .refine(
      (text) => text.length <= limit || [...text].length <= limit,
      `is too long (maximum is ${limit} characters)`,
    );
}

export const BodyText = limitedText(65_536);

function patternOf(name: string): RegExp {
  const source = name.replace(/\/\{(\w+)\}/g, (_, key: string) => {
    if (key === "path") return "(?:/(?<path>.*))?";
    if (["ref", "branch", "basehead"].includes(key)) return `/(?<${key}>.+)`;
    return /_(id|number)$/.test(key) && key !== "workflow_id" ? `/(?<${key}>\\d+)` : `/(?<${key}>[^/]+)`;
  });
  return new RegExp(`^${source}$`);
}

export function createRouter(routes: Route[]) {
  // A ref may hold slashes, so `commits/{ref}/status` has to be tried before `commits/{ref}`.
  const table = routes
    .toSorted((a, b) => b.name.split("/").length - a.name.split("/").length)
    .map((entry) => ({ entry, pattern: patternOf(entry.name) }));
  return (method: string, path: string) => {
    for (const { entry, pattern } of table) {
      const match = pattern.exec(`${method} ${path}`);
      if (match) return { route: entry, param: (name: string) => decode(match.groups?.[name] ?? "") };
    }
    return undefined;
  };
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new Refusal(400, "The path holds a malformed escape");
  }
}
