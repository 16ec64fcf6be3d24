import { z } from "zod";
import { parseJson } from "../failure.ts";
import { PROVIDER_KEYS, type Provider } from "../protocol/providers.ts";

export interface Refusal {
  kind: "credentials" | "quota" | "rate-limit" | "agent";
  message: string;
  retryAfterSeconds?: number;
}

interface Answer {
  /** 200 for an error that came inside a stream. */
  status: number;
  body: string;
  retryAfter?: string;
}

// Google answers a wrong key with 400, and Anthropic an empty balance.
const WRONG_KEY = /API_KEY_INVALID|API key (not valid|expired)|invalid_api_key|authentication_error/i;
const SPENT =
  /insufficient_quota|billing_(error|hard_limit|not_active)|credit balance|API usage limits|spend(ing)?[ _](limit|cap)|budget[ _](has been )?exceeded|credits are depleted|PerDay/i;
/** Google uses these words for a minute's limit too, and then names the minute or a delay. */
const QUOTA = /quota/i;
const BRIEF = /Per ?Minute|retryDelay/i;
const BUSY = /overloaded|rate_limit|RESOURCE_EXHAUSTED/i;

function kindOf({ status, body }: Answer): Refusal["kind"] | undefined {
  if (status === 402 || SPENT.test(body)) return "quota";
  if ([403, 429].includes(status) && QUOTA.test(body) && !BRIEF.test(body)) return "quota";
  if (status === 401 || status === 403 || WRONG_KEY.test(body)) return "credentials";
  if (status === 429 || status >= 500 || (status === 200 && BUSY.test(body))) return "rate-limit";
  return undefined;
}

function delayOf({ retryAfter = "", body }: Answer, now: number): number | undefined {
  const given = retryAfter || /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  if (!given) return undefined;
  const seconds = Number.isFinite(Number(given)) ? Number(given) : (Date.parse(given) - now) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, Math.ceil(seconds));
}

const Explained = z.object({ error: z.object({ message: z.string() }) });

/** Undefined for an error that is the CLI's to handle, such as a prompt that is too long. */
export function refusalIn(answer: Answer, provider: Provider, now: number): Refusal | undefined {
  const kind = kindOf(answer);
  if (!kind) return undefined;
  const secret = PROVIDER_KEYS[provider];
  // What a provider says of a wrong key often quotes part of it.
  if (kind === "credentials") {
    return {
      kind,
      message: `The provider refused the key in ${secret} (HTTP ${answer.status}). Replace that Actions secret.`,
    };
  }
  const said = (Explained.safeParse(parseJson(answer.body)).data?.error.message ?? answer.body).slice(0, 500);
  const cause =
    kind === "quota"
      ? `The quota or credit behind ${secret} is spent. Raise it with the provider.`
      : "The provider is overloaded, or is limiting requests.";
  return { kind, message: `${cause} It said: ${said}`, retryAfterSeconds: delayOf(answer, now) };
}
