import { Octokit } from "@octokit/rest";
import { z } from "zod";
import { SECOND } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { messageOf, UserError } from "../../errors.ts";
import { PERMISSIONS, WEBHOOK_PATH } from "../../features/onboarding/permissions.ts";
import { statusOf } from "../../github/errors.ts";
import { CALLBACK_PATH } from "../auth/routes.ts";
import type { Answers } from "./answers.ts";
import type { Env } from "./saved.ts";

export const CREATED_PATH = "/setup/created";

/** `origin` is where the operator's browser has the set-up page, which need not be the public address. */
export function manifestFor({ publicUrl, organization }: Answers, origin: string) {
  return {
    // A name must be the only one of its kind on all of GitHub, where it can still be changed.
    name: `Legion ${organization ? `for ${organization}` : digest(publicUrl).slice(0, 6)}`.slice(0, 34),
    description: "Takes an issue to a checked, independently reviewed, approved and merged pull request.",
    url: publicUrl,
    public: false,
    hook_attributes: { url: publicUrl + WEBHOOK_PATH },
    redirect_url: origin + CREATED_PATH,
    callback_urls: [publicUrl + CALLBACK_PATH],
    default_permissions: Object.fromEntries(PERMISSIONS.map(({ name, access }) => [name, access])),
    default_events: PERMISSIONS.flatMap(({ events }) => events),
  };
}

export function registrationUrl({ webUrl, organization }: Answers, state: string): string {
  return `${webUrl}${organization && `/organizations/${organization}`}/settings/apps/new?state=${state}`;
}

const Created = z.object({
  id: z.number(),
  owner: z.object({ login: z.string().optional(), type: z.string().optional() }).nullish(),
  pem: z.string().min(1),
  webhook_secret: z.string().min(1),
  client_id: z.string(),
  client_secret: z.string(),
});

/** Swaps GitHub's one-time code for the new App's credentials. */
export async function convertManifest(baseUrl: string | undefined, code: string): Promise<Env> {
  const quiet = () => {};
  // Octokit would log the address of a failed request, and the code is in it.
  const octokit = new Octokit({ baseUrl, log: { debug: quiet, info: quiet, warn: quiet, error: quiet } });
  const request = { signal: AbortSignal.timeout(30 * SECOND) };
  const { data } = await octokit.rest.apps.createFromManifest({ code, request }).catch((error: unknown) => {
    const remedy =
      statusOf(error) === 404
        ? "Its code works once, within an hour. Create another App, or generate a key for that one and enter it here."
        : "Reload this page to try again. GitHub keeps the App's key for an hour.";
    throw new UserError(`GitHub did not hand over the App (${messageOf(error)}). ${remedy}`);
  });
  const created = Created.safeParse(data).data;
  if (!created)
    throw new UserError(
      "GitHub gave the App no webhook secret or no key. Delete that App on GitHub, and create another.",
    );
  return {
    APP_ID: String(created.id),
    PRIVATE_KEY: created.pem,
    WEBHOOK_SECRET: created.webhook_secret,
    GITHUB_CLIENT_ID: created.client_id,
    GITHUB_CLIENT_SECRET: created.client_secret,
    ...(created.owner?.type === "User" && { LEGION_OPERATORS: created.owner.login }),
  };
}
