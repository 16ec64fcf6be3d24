import { randomBytes } from "node:crypto";
import { jwtVerify } from "jose";
import { keyPair } from "./keys.ts";
import { Refusal } from "./replies.ts";
import { type Caller, canWrite, type Grants, type Hub, type Permission, type Repo } from "./state.ts";

/** What a request needs: a grant for an installation, a role for a user. */
export interface Access {
  scope: keyof Grants;
  level: "read" | "write";
  role: Permission;
}

export const read = (scope: keyof Grants): Access => ({ scope, level: "read", role: "none" });
export const write = (scope: keyof Grants): Access => ({ scope, level: "write", role: "write" });
/** A write that anyone who is signed in may make, such as a comment. */
export const takePart = (scope: keyof Grants): Access => ({ scope, level: "write", role: "none" });

const ROLES: Permission[] = ["none", "read", "write", "admin"];
const LONGEST_JWT_SECONDS = 600;

export function issueToken(hub: Hub, caller: Caller): string {
  const token = `${caller.kind === "user" ? "ghp" : "ghs"}_${randomBytes(18).toString("hex")}`;
  hub.tokens.set(token, caller);
  return token;
}

export function tokenIn(authorization: string | undefined): string | undefined {
  const [scheme = "", value = ""] = authorization?.split(/\s+/) ?? [];
  if (scheme.toLowerCase() !== "basic") return authorization ? value : undefined;
  const [name, password] = Buffer.from(value, "base64").toString().split(":");
  return password || name;
}

/** Credentials expire by the real clock, which is the one that clients sign and cache by. */
export async function authenticate(hub: Hub, authorization: string | undefined): Promise<Caller> {
  const token = tokenIn(authorization);
  if (token === undefined) return { kind: "anonymous" };
  if (token.split(".").length === 3) return authenticateApp(hub, token);
  const caller = hub.tokens.get(token);
  if (!caller || (caller.kind === "installation" && caller.expiresAt <= Date.now()))
    throw new Refusal(401, "Bad credentials");
  return caller;
}

async function authenticateApp(hub: Hub, token: string): Promise<Caller> {
  const { publicKey } = await keyPair("app");
  const options = { algorithms: ["RS256"], requiredClaims: ["iat", "exp"] };
  const verified = await jwtVerify(token, publicKey, options).catch(() => undefined);
  if (!verified || String(verified.payload.iss) !== String(hub.app.id))
    throw new Refusal(401, "A JSON web token could not be decoded");
  if ((verified.payload.exp ?? 0) > Date.now() / 1000 + LONGEST_JWT_SECONDS)
    throw new Refusal(401, "'Expiration time' claim ('exp') is too far in the future");
  return { kind: "app", user: hub.app.bot };
}

export function isGranted(grants: Grants, scope: keyof Grants, level: Access["level"]): boolean {
  return grants[scope] === "write" || grants[scope] === level;
}

export function authorize(caller: Caller, repo: Repo, { scope, level, role }: Access): void {
  if (caller.kind === "app") throw new Refusal(401, "Bad credentials");
  if (caller.kind === "anonymous") {
    if (level === "write") throw new Refusal(401, "Requires authentication");
    if (repo.settings.private) throw new Refusal(404, "Not Found");
  } else if (caller.kind === "installation") {
    if (caller.repositories && !caller.repositories.includes(repo.id)) throw new Refusal(404, "Not Found");
    if (!isGranted(caller.grants, scope, level)) throw new Refusal(403, "Resource not accessible by integration");
  } else {
    if (repo.settings.private && caller.user.permission === "none") throw new Refusal(404, "Not Found");
    if (ROLES.indexOf(caller.user.permission) < ROLES.indexOf(role))
      throw new Refusal(403, `Must have ${role} access to the repository`);
  }
}

/** Whether the caller may change what others wrote. */
export function moderates(caller: Caller): boolean {
  return caller.kind === "installation" || (caller.kind === "user" && canWrite(caller.user));
}

export function requireWorkflowsGrant(caller: Caller, paths: string[]): void {
  if (caller.kind !== "installation" || isGranted(caller.grants, "workflows", "write")) return;
  if (paths.some((path) => `${path}/`.startsWith(".github/workflows/")))
    throw new Refusal(403, "Resource not accessible by integration");
}
