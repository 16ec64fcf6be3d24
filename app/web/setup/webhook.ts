import { setTimeout as sleep } from "node:timers/promises";
import { WEBHOOK_PATH } from "../../features/onboarding/permissions.ts";
import type { GitHubApp } from "../../github/app.ts";
import { unless } from "../../github/errors.ts";
import { noteProgress } from "./progress.ts";
import type { Env } from "./saved.ts";

const LOOKS = 10;
const PAUSE_MS = 300;

/** Gives the App's webhook this address and secret. An App whose webhook is switched off is left as it is. */
export async function pointWebhook(github: GitHubApp, { address, secret }: { address: string; secret: string }) {
  const data = { url: address + WEBHOOK_PATH, secret, content_type: "json" };
  // In `data`, because Octokit takes a parameter named `url` for the address of the request itself.
  await unless([404], (await github.asApp()).request("PATCH /app/hook/config", { data }));
}

/** What was delivered before went to another server, so the checklist is told not to count it. */
export async function moveWebhook(env: Env, github: GitHubApp, to: Parameters<typeof pointWebhook>[1]): Promise<void> {
  const lastDelivery = (await latestDelivery(github))?.toString();
  await pointWebhook(github, to);
  noteProgress(env, { moved: { lastDelivery } });
}

async function latestDelivery(github: GitHubApp) {
  const { apps } = (await github.asApp()).rest;
  return (await unless([404], apps.listWebhookDeliveries({ per_page: 1 })))?.data[0]?.id;
}

/** Has GitHub send its latest delivery again, and gives it a moment. Legion takes a repeated one only once. */
export async function sendAgain(github: GitHubApp): Promise<void> {
  const delivery_id = await latestDelivery(github);
  if (delivery_id === undefined) return;
  await (await github.asApp()).rest.apps.redeliverWebhookDelivery({ delivery_id });
  for (let look = 0; look < LOOKS && (await latestDelivery(github)) === delivery_id; look++) await sleep(PAUSE_MS);
}
