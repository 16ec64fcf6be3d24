import { z } from "zod";
import type { Period } from "./engine/snapshot.ts";
import { UserError } from "./errors.ts";

/** What the operator decides. A repository's own choices are in `config/`. */
export interface Settings {
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** Where people and runners reach the App. By default, the address that it listens on. */
  publicUrl?: string;
  /** Where Legion's own source is, as `owner/name@ref`. Without it, no repository is offered a set-up. */
  source?: string;
  dataDir: string;
  /** With it, the store is this PostgreSQL database, which several replicas may share. */
  databaseUrl?: string;
  /** The data is thrown away with a sandbox, so no write waits for the disk. */
  disposable?: boolean;
  github: {
    appId: number;
    privateKey: string;
    webhookSecret: string;
    apiUrl: string;
    oidcIssuer: string;
    /** This GitHub has no rate limits, so Legion does not pace its writes. */
    unlimited?: boolean;
    /** Where people use GitHub, and sign in. */
    webUrl: string;
    /** Without both, nobody can sign in to the dashboard. */
    clientId?: string;
    clientSecret?: string;
  };

  sweepSeconds: number;
  /** The GitHub logins of those who may pause or stop all of Legion. */
  operators: string[];
  /** Without it, `/metrics` is not served. */
  metricsToken?: string;
  /** How long an ended task's sessions and evidence are kept. */
  retentionDays: number;
  /** They cap every repository's limits. `workers` is for all repositories together. */
  caps?: { workers?: number; dollars?: Partial<Record<Period, number>> };
}

/** Probot's own default, and the usual placeholders. */
const KNOWN_SECRETS = ["development", "secret", "changeme", "change-me", "password", "test"];

export const Url = z
  .url({ protocol: /^https?$/, error: "must be an http or https address" })
  .transform((url) => url.replace(/\/+$/, ""));
export const Secret = z
  .string("is not set. Without it, anyone could forge a webhook")
  .refine(
    (secret) => !KNOWN_SECRETS.includes(secret.toLowerCase()),
    "is a well-known default. Make one with `openssl rand -hex 32`",
  );
export const List = z.string().transform((text) =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean),
);

export const Dollars = z.coerce.number("must be a number of dollars").positive().optional();

export function parseSettings<T>(schema: z.ZodType<T>, env: unknown): T {
  const parsed = schema.safeParse(env);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `- ${String(path[0])} ${message}.`);
  throw new UserError(["Legion cannot start:", ...problems, "docs/installing.md describes each setting."].join("\n"));
}
