import { createPrivateKey, randomBytes } from "node:crypto";
import { messageOf } from "../../errors.ts";
import { diagnoseCredentials } from "../../features/doctor/diagnose-app.ts";
import { connectGitHub } from "../../github/app.ts";
import { statusOf } from "../../github/errors.ts";
import { readSettings } from "../../read-settings.ts";
import { html } from "../html.ts";
import { BACK, type Field, type Filled, fields, form, render } from "./frame.ts";
import type { Site } from "./gate.ts";
import { type Env, withoutEmpty } from "./saved.ts";
import { moveWebhook } from "./webhook.ts";

// The form for an App that exists already, and for a new key or client secret.

const FIELDS: Field[] = [
  { name: "APP_ID", label: "App ID", hint: "For an App that is new to it, Legion takes over the webhook." },
  { name: "PRIVATE_KEY", label: "Private key", secret: true, lines: 4, hint: "The whole text of the .pem file." },
  { name: "GITHUB_CLIENT_ID", label: "Client ID", hint: "With the client secret, for signing in to the dashboard." },
  { name: "GITHUB_CLIENT_SECRET", label: "Client secret", secret: true },
];

export const fixedCredentials = (env: Env): Env => ({ ...env, PRIVATE_KEY: env.PRIVATE_KEY ?? env.PRIVATE_KEY_PATH });

export function askCredentials({ token, ...filled }: Filled & { token: string }): Promise<Response> {
  const buttons = html`<div class="row"><button class="primary">Test and save</button>${BACK}</div>`;
  const page = {
    title: "Your GitHub App's credentials",
    lead: "They are in the App's settings on GitHub, where you can also generate a new key and a new client secret.",
    body: form({ action: "/setup/app", token }, [fields(FIELDS, filled), buttons]),
  };
  return render(page, filled.errors ? 422 : 200);
}

function isKey(text: string): boolean {
  try {
    return createPrivateKey(text).asymmetricKeyType === "rsa";
  } catch {
    return false;
  }
}

/** What to save, once GitHub has accepted it, or else what the form is to show again. */
export async function readCredentials(
  { env, clock, log }: Site,
  { form, present }: { form: Env; present: Env },
): Promise<{ changes: Env } | Pick<Filled, "values" | "typed" | "errors">> {
  const fixed = fixedCredentials(env);
  const typed = withoutEmpty(Object.fromEntries(FIELDS.map(({ name }) => [name, fixed[name] ? "" : form[name]])));
  const APP_ID = fixed.APP_ID ?? typed.APP_ID;
  const isNew = APP_ID !== present.APP_ID;
  // Two Apps' secrets never mix.
  const kept = isNew ? {} : present;
  const changes = {
    APP_ID,
    PRIVATE_KEY: fixed.PRIVATE_KEY ? undefined : (typed.PRIVATE_KEY ?? kept.PRIVATE_KEY),
    WEBHOOK_SECRET: fixed.WEBHOOK_SECRET ? undefined : (kept.WEBHOOK_SECRET ?? randomBytes(32).toString("hex")),
    GITHUB_CLIENT_ID: typed.GITHUB_CLIENT_ID,
    GITHUB_CLIENT_SECRET: fixed.GITHUB_CLIENT_SECRET
      ? undefined
      : (typed.GITHUB_CLIENT_SECRET ?? kept.GITHUB_CLIENT_SECRET),
  };
  const refuse = (errors: Env) => ({ values: kept, typed: form, errors });
  if (!/^[1-9]\d{0,14}$/.test(APP_ID ?? "")) return refuse({ APP_ID: "Give the number from the App's settings." });
  if (typed.PRIVATE_KEY ? !isKey(typed.PRIVATE_KEY) : !changes.PRIVATE_KEY && !fixed.PRIVATE_KEY)
    return refuse({ PRIVATE_KEY: "Paste the whole .pem file, from its BEGIN line to its END line." });

  const settings = readSettings({ ...present, ...changes, ...env });
  const github = await connectGitHub({ settings, clock, log });
  try {
    await github.login();
  } catch (error) {
    if (![401, 404].includes(statusOf(error) ?? 0)) throw error;
    return refuse({ PRIVATE_KEY: diagnoseCredentials({ status: statusOf(error), message: messageOf(error) }).says });
  }
  if (isNew && settings.publicUrl)
    await moveWebhook(env, github, { address: settings.publicUrl, secret: settings.github.webhookSecret });
  return { changes };
}
