import { z } from "zod";
import { Text } from "../../engine/config.ts";
import { List, Secret, Url } from "../../settings.ts";

export interface OAuthSettings {
  clientId: string;
  clientSecret: string;
  authorizeUrl: string;
  /** Encrypts the tokens in the store. */
  encryptionKey: string;
  /** The id or URL key of the only workspace that may install Legion. By default, the first that does. */
  workspace?: string;
}

export interface LinearSettings {
  /** Not used when `oauth` is set. */
  apiKey?: string;
  oauth?: OAuthSettings;
  apiUrl: string;
  webhookSecret?: string;
  /** Ask Linear for changes every 30 seconds, as Legion does anyway when there is no webhook secret. */
  poll?: boolean;
  /** By `label:name`, `project:name`, team key or `*`, in any case: an `owner/name`, or several joined by `|`. */
  repositories: Record<string, string>;
  /** The ids or e-mail addresses of the people who may start, steer and approve work from Linear. */
  approvers: string[];
  /** Those who may start and steer work, and approve nothing. */
  starters?: string[];
}

const RULE = /^(?:\w+|\*|(?:label|project):[^=]+)=[\w.-]+\/[\w.-]+(?:\|[\w.-]+\/[\w.-]+)*$/i;

function byTicket(rules: string[]): Record<string, string> {
  const repositories = new Map<string, string>();
  for (const [selector = "", names] of rules.map((rule) => rule.toLowerCase().split("="))) {
    repositories.set(selector, [repositories.get(selector), names].filter(Boolean).join("|"));
  }
  return Object.fromEntries(repositories);
}

export function usesLinear(env: Record<string, string | undefined>): boolean {
  return Boolean(env.LINEAR_API_KEY ?? env.LINEAR_CLIENT_ID ?? env.LINEAR_CLIENT_SECRET);
}

export const LinearEnvironment = z
  .object({
    LINEAR_API_KEY: z.string().optional(),
    LINEAR_CLIENT_ID: z.string().optional(),
    LINEAR_CLIENT_SECRET: z.string().optional(),
    LINEAR_ENCRYPTION_KEY: z.string().min(32, "is too short. Make one with `openssl rand -hex 32`").optional(),
    LINEAR_WORKSPACE: z.string().optional(),
    LINEAR_API_URL: Url.default("https://api.linear.app/graphql"),
    LINEAR_AUTHORIZE_URL: Url.default("https://linear.app/oauth/authorize"),
    LINEAR_WEBHOOK_SECRET: Secret.optional(),
    LINEAR_POLL: z.stringbool("must be true or false").optional(),
    LINEAR_REPOSITORIES: z
      .string("is not set. Say where each team's tickets go, as in ENG=acme/api,*=acme/web")
      .pipe(List)
      .pipe(z.array(z.string().regex(RULE, "must read like ENG=acme/api,label:docs=acme/site,*=acme/web"))),
    LINEAR_APPROVERS: z
      .string("is not set. List the e-mail addresses of those who may start and approve work")
      .pipe(List),
    LINEAR_STARTERS: List.default([]),
  })
  .refine((env) => Boolean(env.LINEAR_CLIENT_ID) === Boolean(env.LINEAR_CLIENT_SECRET), {
    path: ["LINEAR_CLIENT_ID"],
    error: "and LINEAR_CLIENT_SECRET go together. Copy both from the OAuth application in Linear",
  })
  .transform(
    ({ LINEAR_CLIENT_ID: clientId, LINEAR_CLIENT_SECRET: clientSecret, ...env }): LinearSettings => ({
      apiKey: env.LINEAR_API_KEY,
      oauth:
        clientId && clientSecret
          ? {
              clientId,
              clientSecret,
              authorizeUrl: env.LINEAR_AUTHORIZE_URL,
              encryptionKey: env.LINEAR_ENCRYPTION_KEY ?? clientSecret,
              workspace: env.LINEAR_WORKSPACE,
            }
          : undefined,
      apiUrl: env.LINEAR_API_URL,
      webhookSecret: env.LINEAR_WEBHOOK_SECRET,
      poll: env.LINEAR_POLL,
      repositories: byTicket(env.LINEAR_REPOSITORIES),
      approvers: env.LINEAR_APPROVERS,
      starters: env.LINEAR_STARTERS,
    }),
  );

const StateNames = z.strictObject({ started: Text, review: Text, done: Text, stopped: Text }).partial();

// No key here says which tickets come to the repository. Only the operator decides that.
export const LINEAR_KEYS = {
  linear: z
    .strictObject({
      states: StateNames.default({}),
      teams: z.record(Text, StateNames).default({}),
      bases: z.record(Text, Text).optional(),
    })
    .prefault({}),
};

declare module "../../settings.ts" {
  interface Settings {
    linear?: LinearSettings;
  }
}

declare module "../../engine/config.ts" {
  interface Config extends ValuesOf<typeof LINEAR_KEYS> {}
}
