import { z } from "zod";
import { HOUR } from "../../../clock.ts";
import { isGranted, issueToken } from "../auth.ts";
import { rateLimit } from "../rate-limit.ts";
import { created, found, list, ok, paged, Refusal } from "../replies.ts";
import { actorOf, type Call, findRepo, input, type Route, route } from "../router.ts";
import { appShape, installationShape, profileShape, repoShape } from "../shapes/accounts.ts";
import { type Grants, isoSeconds } from "../state.ts";

const SCOPES = ["metadata", "contents", "issues", "pull_requests", "checks", "actions", "statuses"] as const;
const ALL_SCOPES = [...SCOPES, "members", "merge_queues", "administration", "workflows"] as const;

const TokenRequest = z.object({
  repository_ids: z.array(z.int()).optional(),
  repositories: z.array(z.string()).optional(),
  permissions: z.partialRecord(z.enum(ALL_SCOPES), z.enum(["read", "write"])).optional(),
});

function appRoute(name: string, handle: Route["handle"]): Route {
  return route(name, (call) => {
    if (call.caller.kind !== "app") throw new Refusal(401, "A JSON web token could not be decoded");
    return handle(call);
  });
}

function requireInstallation({ hub, param }: Call): void {
  if (Number(param("installation_id")) !== hub.installationId) throw new Refusal(404, "Not Found");
}

export const accountRoutes = [
  appRoute("GET /app", ({ hub }) => ok({ ...appShape(hub, hub.app), installations_count: 1 })),
  appRoute("GET /app/installations", ({ hub, url }) =>
    list(url, hub.awaitsInstallation ? [] : [hub], installationShape),
  ),
  appRoute("GET /app/installations/{installation_id}", (call) => {
    requireInstallation(call);
    return ok(installationShape(call.hub));
  }),
  appRoute("GET /repos/{owner}/{repo}/installation", ({ hub, param }) =>
    ok(installationShape(findRepo(hub, param("owner"), param("repo")).hub)),
  ),

  appRoute("POST /app/installations/{installation_id}/access_tokens", (call) => {
    requireInstallation(call);
    const { hub } = call;
    const { app } = hub;
    const { permissions = app.grants, repository_ids: ids, repositories: names } = input(call, TokenRequest);
    const grants: Grants = { metadata: "read", ...permissions };
    if (ALL_SCOPES.some((scope) => grants[scope] && !isGranted(app.grants, scope, grants[scope])))
      throw new Refusal(422, "The permissions requested are not granted to this installation.");
    const chosen = [...hub.repos.values()].filter(({ id, name }) => ids?.includes(id) || names?.includes(name));
    const repositories = ids || names ? chosen.map(({ id }) => id) : undefined;
    const expiresAt = Date.now() + HOUR;
    return created({
      token: issueToken(hub, { kind: "installation", user: app.bot, app, grants, expiresAt, repositories }),
      expires_at: isoSeconds(expiresAt),
      permissions: grants,
      repository_selection: repositories ? "selected" : "all",
    });
  }),

  route("GET /installation/repositories", ({ hub, caller, url }) => {
    if (caller.kind !== "installation") throw new Refusal(403, "This endpoint needs an installation access token");
    const repos = [...hub.repos.values()].filter(({ id }) => caller.repositories?.includes(id) ?? true);
    return paged(url, repos, (page) => ({ total_count: repos.length, repositories: page.map(repoShape) }));
  }),

  route("GET /user", ({ hub, caller }) => {
    const user = actorOf(caller);
    if (caller.kind !== "user") throw new Refusal(403, "Resource not accessible by integration");
    return ok(profileShape(hub, user));
  }),
  route("GET /users/{username}", ({ hub, param }) =>
    ok(profileShape(hub, found(hub.users.get(param("username").toLowerCase())))),
  ),
  route("GET /rate_limit", ({ hub }) => {
    const core = rateLimit(hub);
    return ok({ rate: core, resources: { core, search: { ...core, limit: 30, used: 0, remaining: 30 } } });
  }),
];
