import { z } from "zod";
import { parseJson } from "../failure.ts";
import { PROVIDER_KEYS } from "../protocol/providers.ts";
import type { Upstream } from "./credentials.ts";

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

type Access = Pick<Upstream, "provider" | "key" | "federation">;

// Google answers a wrong key with 400, and Anthropic an empty balance.
const WRONG_KEY = /API_KEY_INVALID|API key (not valid|expired)|invalid_api_key|authentication_error/i;
const SPENT =
  /insufficient_quota|billing_(error|hard_limit|not_active)|credit balance|API usage limits|spend(ing)?[ _](limit|cap)|budget[ _](has been )?exceeded|credits are depleted/i;
/** Google names a short delay even for a day's quota, and for a model that the plan does not include. */
const LASTING = /PerDay|tokens per day|limit: 0\b/;
const BRIEF = /Per ?(Minute|Second)|rate.?limit/i;
const DELAY = /(?:"retryDelay":\s*"|(?:retry|try again) (?:after|in) )([\d.]+) ?s(?:econds?)?\b/i;
const BUSY =
  /overloaded|rate_limit|throttling|internalServer|modelStreamError|modelTimeout|RESOURCE_EXHAUSTED|UNAVAILABLE|server_error|api_error/i;
/** Some servers answer with an error when the model writes a tool call that they cannot parse. */
const BAD_TOOL_CALL = /tool_use_failed|MALFORMED_FUNCTION_CALL/;
/** OpenAI's 429 for one request that is larger than a minute's limit, which no wait mends. */
const TOO_LARGE = /Request too large.*(TPM|tokens per min)/s;

function kindOf({ status, body }: Answer): Refusal["kind"] | undefined {
  const limited = [200, 403, 429].includes(status);
  if (status === 402 || (limited && (LASTING.test(body) || TOO_LARGE.test(body)))) return "quota";
  if (limited && DELAY.test(body)) return "rate-limit";
  if (SPENT.test(body)) return "quota";
  if (status === 403 && BRIEF.test(body)) return "rate-limit";
  // In a 429 the word proves nothing: Google and Azure use it for a minute's limit too.
  if (status === 403 && /quota (is |was |has been )?ex|exceeded.*quota|out of.*quota/i.test(body)) return "quota";
  if (status === 401 || status === 403 || WRONG_KEY.test(body)) return "credentials";
  if (status === 408 || status === 429 || status >= 500 || BAD_TOOL_CALL.test(body)) return "rate-limit";
  return status === 200 && BUSY.test(body) ? "rate-limit" : undefined;
}

function delayOf({ retryAfter = "", body }: Answer, now: number): number | undefined {
  const given = retryAfter || DELAY.exec(body)?.[1];
  if (!given) return undefined;
  const seconds = Number.isFinite(Number(given)) ? Number(given) : (Date.parse(given) - now) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, Math.ceil(seconds));
}

/** As model APIs, OAuth servers and Bedrock each put it. */
const Explained = z.union([
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ error_description: z.string() }).transform((said) => said.error_description),
  z.object({ message: z.string() }).transform(({ message }) => message),
]);

/** The provider's own words, without any that look like a part of a key. */
export function wordsIn(body: string): string {
  const said = Explained.safeParse([parseJson(body)].flat()[0]).data ?? /<Message>([^<]*)/.exec(body)?.[1] ?? body;
  const words = said.slice(0, 500).trim().split(/\s+/);
  return words.map((word) => (/\*\*|\bsk-|AIza|\w\.\.\.\w/.test(word) ? "***" : word)).join(" ");
}

function causeOf(kind: Refusal["kind"], { status, body }: Answer, { provider, key, federation }: Access): string {
  const secret = PROVIDER_KEYS[provider];
  const account = federation ? `\`providers.${provider}\`` : secret;
  if (kind === "quota") return `The quota or credit behind ${account} is spent. Raise it with the provider.`;
  if (kind !== "credentials") return `The provider is overloaded, failing or limiting requests (HTTP ${status}).`;
  if (federation) {
    return `The provider forbids this request (HTTP ${status}). Check that the identity in ${account} may use this model.`;
  }
  if (!key) return `The server wants a key (HTTP ${status}). Put it in ${secret}, and remove the agent's \`keyless\`.`;
  return status === 403 && !WRONG_KEY.test(body)
    ? `The provider forbids this request (HTTP 403). Check that the key in ${secret} may use this model, and from where the runner is.`
    : `The provider refused the key in ${secret} (HTTP ${status}). Replace that Actions secret.`;
}

/** Undefined for an error that is the CLI's to handle, such as a prompt that is too long. */
export function refusalIn(answer: Answer, access: Access, now: number): Refusal | undefined {
  const kind = kindOf(answer);
  if (!kind) return undefined;
  const cause = causeOf(kind, answer, access);
  // What a provider says of a wrong key often quotes part of it, and adds nothing.
  if (kind === "credentials" && answer.status !== 403 && !access.federation) return { kind, message: cause };
  const said = wordsIn(answer.body);
  return { kind, message: said ? `${cause} It said: ${said}` : cause, retryAfterSeconds: delayOf(answer, now) };
}

/** An answer that never came whole. The provider is at fault as with a 5xx, so it is reported as one is. */
export function brokenAnswer(how: string): Refusal {
  return { kind: "rate-limit", message: `The model's answer ${how}.` };
}
