import { z } from "zod";
import { type Clock, SECOND } from "../../../clock.ts";
import { messageOf } from "../../../errors.ts";
import type { Db } from "../../../store/schema.ts";
import { TrackerDown } from "../../tracker.ts";
import { TIMEOUT } from "../api.ts";
import { Lockout } from "../lockout.ts";
import type { OAuthSettings } from "../settings.ts";

export interface Application {
  oauth: OAuthSettings;
  apiUrl: string;
  clock: Clock;
  db: Db;
}

export interface Grant {
  access: string;
  refresh: string;
  expiresAt: number;
}

const Granted = z.object({ access_token: z.string(), refresh_token: z.string(), expires_in: z.number() });
const Refused = z.object({ error: z.string(), error_description: z.string().nullish() });

/** Linear calls an expired refresh token an invalid request. Nothing else in Legion's request can be at fault. */
const DEAD = ["invalid_grant", "invalid_request"];

/** Exchanges a code or a refresh token. Undefined when Linear says that it is dead. */
export async function requestGrant(
  { oauth, apiUrl, clock }: Application,
  form: Record<string, string>,
): Promise<Grant | undefined> {
  const response = await fetch(new URL("/oauth/token", apiUrl), {
    method: "POST",
    body: new URLSearchParams({ ...form, client_id: oauth.clientId, client_secret: oauth.clientSecret }),
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT),
  }).catch((error) => {
    throw new TrackerDown(`Linear did not answer a request for a token: ${messageOf(error)}`);
  });
  const body = await response.json().catch(() => undefined);
  const granted = Granted.safeParse(body).data;
  if (granted) {
    const expiresAt = clock.now() + granted.expires_in * SECOND;
    return { access: granted.access_token, refresh: granted.refresh_token, expiresAt };
  }
  const refused = [400, 401, 403].includes(response.status) ? Refused.safeParse(body).data : undefined;
  if (!refused) throw new TrackerDown(`Linear answered a request for a token with HTTP ${response.status}.`);
  const { error, error_description } = refused;
  if (DEAD.includes(error)) return undefined;
  if (error === "invalid_client") {
    throw new Lockout(
      "Linear refuses the OAuth application's id and secret: they are wrong, or the application has been deleted.",
      "Correct them on the set-up page (`legion setup`). Or set LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET, and restart the App.",
    );
  }
  throw new Lockout(
    `Linear refuses to issue a token (${[error, error_description].filter(Boolean).join(": ")}).`,
    "Check the OAuth application's settings in Linear.",
  );
}
