import { z } from "zod";
import { SOURCE } from "../../features/onboarding/source.ts";
import { type Env, withoutEmpty } from "./saved.ts";

const Origin = (message: string) =>
  z
    .string()
    .transform((text) => (text.includes("://") ? text : `https://${text}`))
    .pipe(z.url({ protocol: /^https?$/, error: message }))
    .transform((text) => new URL(text))
    .refine((url) => /^https?:\/\/[\w.:[\]-]+\/$/.test(url.href), `${message} Leave out any path or password.`)
    .transform((url) => url.origin);

export const Answers = z.object({
  publicUrl: Origin("Give an address like https://legion.example.com."),
  webUrl: Origin("Give an address like https://github.com."),
  organization: z.string().regex(/^[\w-]{0,39}$/, "Give the name as it stands in the organisation's address."),
  source: z.string().regex(SOURCE, "Write it as owner/name@ref, with a tag, a branch or a commit after the @."),
});
export type Answers = z.infer<typeof Answers>;

const Logins = z.string().regex(/^([\w-]+( *, *[\w-]+)*)?$/, "Give GitHub logins with no @, and commas between.");

/** What can still be changed once there is an App. What is `fixed` has passed at the start, and is not judged again. */
export function laterAnswers(fixed: Env) {
  return z.object({
    publicUrl: fixed.publicUrl ? z.string() : Answers.shape.publicUrl,
    source: Answers.shape.source,
    operators: fixed.operators ? z.string() : Logins,
  });
}

/** The answers that the environment has given already, and which the form cannot change. */
export function fixedAnswers(env: Env): Env {
  const ofApi = env.GITHUB_API_URL && new URL(env.GITHUB_API_URL).origin.replace("://api.", "://");
  return withoutEmpty({
    publicUrl: env.LEGION_PUBLIC_URL,
    webUrl: env.GITHUB_WEB_URL ?? ofApi,
    source: env.LEGION_SOURCE,
    operators: env.LEGION_OPERATORS,
  });
}

function apiUrlOf(webUrl: string): string {
  const { hostname } = new URL(webUrl);
  return hostname === "github.com" || hostname.endsWith(".ghe.com") ? `https://api.${hostname}` : `${webUrl}/api/v3`;
}

export function settingsOf({ publicUrl, webUrl, source }: Answers, env: Env): Env {
  const { hostname } = new URL(webUrl);
  return {
    LEGION_PUBLIC_URL: publicUrl,
    LEGION_SOURCE: source,
    GITHUB_WEB_URL: webUrl,
    GITHUB_API_URL: env.GITHUB_API_URL?.replace(/\/+$/, "") ?? apiUrlOf(webUrl),
    ...(hostname.endsWith(".ghe.com") && { GITHUB_OIDC_ISSUER: `https://token.actions.${hostname}` }),
  };
}
