import { z } from "zod";
import { isGranted } from "../auth.ts";
import { found, ok, Refusal } from "../replies.ts";
import { actorOf, type Call, input, route } from "../router.ts";
import type { Hub } from "../state.ts";

const MEMBERSHIP = "/orgs/{org}/teams/{team_slug}/memberships/{username}";
const Role = z.object({ role: z.enum(["member", "maintainer"]).default("member") });

/** Each member's role, by `org/team/login`. A team exists once it has a member. */
const roles = new WeakMap<Hub, Map<string, string>>();

const keyOf = ({ param }: Call): string => ["org", "team_slug", "username"].map(param).join("/").toLowerCase();
const membership = ({ url }: Call, role: string) => ok({ url: url.href, role, state: "active" });

export const teamRoutes = [
  route(`GET ${MEMBERSHIP}`, (call) => {
    const { caller, hub } = call;
    if (caller.kind === "app") throw new Refusal(401, "Bad credentials");
    if (caller.kind !== "installation") actorOf(caller);
    else if (!isGranted(caller.grants, "members", "read"))
      throw new Refusal(403, "Resource not accessible by integration");
    return membership(call, found(roles.get(hub)?.get(keyOf(call))));
  }),

  route(`PUT ${MEMBERSHIP}`, (call) => {
    const { caller, hub, param } = call;
    if (actorOf(caller).permission !== "admin") throw new Refusal(403, "You must be an organization owner");
    found(hub.users.get(param("username").toLowerCase()));
    const { role } = input(call, Role);
    roles.set(hub, (roles.get(hub) ?? new Map<string, string>()).set(keyOf(call), role));
    return membership(call, role);
  }),
];
