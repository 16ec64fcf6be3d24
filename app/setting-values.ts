import { z } from "zod";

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
