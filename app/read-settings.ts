import { createPrivateKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { messageOf, UserError } from "./errors.ts";
import { SOURCE } from "./features/onboarding/source.ts";
import { FEATURES } from "./features.ts";
import { Dollars, List, parseSettings, Secret, type Settings, Url } from "./settings.ts";

const GITHUB_API = "https://api.github.com";
const GITHUB_ISSUER = "https://token.actions.githubusercontent.com";

const Environment = z.object({
  HOST: z.string().default("localhost"),
  PORT: z.coerce.number("must be a port number").int().min(0).max(65_535).default(3000),
  LEGION_PUBLIC_URL: Url.optional(),
  LEGION_SOURCE: z.string().regex(SOURCE, "must read like owner/name@ref").optional(),
  LEGION_MAX_WORKERS: z.coerce.number("must be a number").int().min(1).optional(),
  LEGION_MAX_DOLLARS_PER_RUN: Dollars,
  LEGION_MAX_DOLLARS_PER_ISSUE: Dollars,
  LEGION_MAX_DOLLARS_PER_HOUR: Dollars,
  LEGION_MAX_DOLLARS_PER_DAY: Dollars,
  LEGION_MAX_DOLLARS_PER_MONTH: Dollars,
  DATABASE_URL: z
    .string()
    .trim()
    .regex(/^postgres(ql)?:\/\//, "must read like postgres://user:password@host/database")
    .optional(),
  LEGION_DATA_DIR: z.string().default(".legion"),
  LEGION_SWEEP_SECONDS: z.coerce.number("must be a number of seconds").min(1).default(120),
  APP_ID: z.coerce.number("must be the GitHub App's id, from its settings page").int().positive(),
  WEBHOOK_SECRET: Secret,
  GITHUB_API_URL: Url.default(GITHUB_API),
  GITHUB_OIDC_ISSUER: Url.optional(),
  GITHUB_WEB_URL: Url.optional(),
  GITHUB_CLIENT_ID: z.string().optional(),
  GITHUB_CLIENT_SECRET: z.string().optional(),
  LEGION_OPERATORS: List.default([]),
  LEGION_METRICS_TOKEN: z.string().min(16, "is too short. Make one with `openssl rand -hex 32`").optional(),
  LEGION_RETENTION_DAYS: z.coerce.number("must be a number of days").min(1, "must be 1 or more").default(30),
});

type Env = Record<string, string | undefined>;

/** Reads the operator's settings. A variable that is empty counts as not set. */
export function readSettings(given: Env): Settings {
  const env = Object.fromEntries(Object.entries(given).filter(([, value]) => value?.trim()));
  const read = parseSettings(Environment, env);
  const apiUrl = read.GITHUB_API_URL;
  const enterpriseIssuer = `${new URL(apiUrl).origin}/_services/token`;
  return {
    host: read.HOST,
    port: read.PORT,
    publicUrl: read.LEGION_PUBLIC_URL,
    source: read.LEGION_SOURCE,
    caps: {
      workers: read.LEGION_MAX_WORKERS,
      dollars: {
        run: read.LEGION_MAX_DOLLARS_PER_RUN,
        issue: read.LEGION_MAX_DOLLARS_PER_ISSUE,
        hour: read.LEGION_MAX_DOLLARS_PER_HOUR,
        day: read.LEGION_MAX_DOLLARS_PER_DAY,
        month: read.LEGION_MAX_DOLLARS_PER_MONTH,
      },
    },
    dataDir: resolve(read.LEGION_DATA_DIR),
    databaseUrl: read.DATABASE_URL,
    sweepSeconds: read.LEGION_SWEEP_SECONDS,
    operators: read.LEGION_OPERATORS,
    metricsToken: read.LEGION_METRICS_TOKEN,
    retentionDays: read.LEGION_RETENTION_DAYS,
    github: {
      appId: read.APP_ID,
      privateKey: readPrivateKey(env),
      webhookSecret: read.WEBHOOK_SECRET,
      webUrl: read.GITHUB_WEB_URL ?? (apiUrl === GITHUB_API ? "https://github.com" : new URL(apiUrl).origin),
      clientId: read.GITHUB_CLIENT_ID,
      clientSecret: read.GITHUB_CLIENT_SECRET,
      apiUrl,
      oidcIssuer: read.GITHUB_OIDC_ISSUER ?? (apiUrl === GITHUB_API ? GITHUB_ISSUER : enterpriseIssuer),
    },
    ...Object.assign({}, ...FEATURES.map((feature) => feature.settings?.(env))),
  };
}

/** The settings that can be read before there is a GitHub App. */
export function readBasics(env: Env) {
  return parseSettings(Environment.omit({ APP_ID: true, WEBHOOK_SECRET: true }), env);
}

/** As Probot takes it: a file, or PEM text that may have `\n` for its line breaks or be in base64. */
function readPrivateKey({ PRIVATE_KEY, PRIVATE_KEY_PATH }: Env): string {
  const remedy = "Set PRIVATE_KEY_PATH to the .pem file from the App's settings page, or PRIVATE_KEY to its text.";
  if (!PRIVATE_KEY && !PRIVATE_KEY_PATH) throw new UserError(`The GitHub App's private key is not set. ${remedy}`);
  try {
    const text = PRIVATE_KEY ?? readFileSync(PRIVATE_KEY_PATH ?? "", "utf8");
    const pem = text.includes("-----BEGIN") ? text.replaceAll("\\n", "\n") : Buffer.from(text, "base64").toString();
    return createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }).toString();
  } catch (error) {
    throw new UserError(`The GitHub App's private key cannot be read (${messageOf(error)}). ${remedy}`);
  }
}
