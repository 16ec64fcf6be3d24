import { z } from "zod";
import { HOUR, MINUTE, SECOND } from "../../clock.ts";
import { messageOf, UserError } from "../../errors.ts";
import { TrackerDown, TrackerLimited } from "../tracker.ts";
import { Lockout } from "./lockout.ts";

/** Linear understood the request and would not carry it out. */
class Refusal extends UserError {
  readonly reason: "gone" | "conflict" | "other";

  constructor(message: string, reason: Refusal["reason"]) {
    super(message);
    this.reason = reason;
  }
}

/** For `catch`: turns one kind of refusal into undefined, and throws anything else again. */
export function ignore(reason: Refusal["reason"]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof Refusal && error.reason === reason) return undefined;
    throw error;
  };
}

const Problem = z.object({
  message: z.string().default(""),
  extensions: z
    .object({
      code: z.string().nullish(),
      userError: z.boolean().nullish(),
      userPresentableMessage: z.string().nullish(),
    })
    .default({}),
});

const FINAL_CODES = ["FORBIDDEN", "INPUT_ERROR", "INVALID_INPUT", "FEATURE_NOT_ACCESSIBLE", "USAGE_LIMIT_EXCEEDED"];

const Answered = z.object({
  raw: z.object({
    response: z.object({ status: z.number(), headers: z.instanceof(Headers), errors: z.array(Problem).catch([]) }),
  }),
});

function limitedUntil(headers: Headers, now: number): number {
  const resets = ["requests", "endpoint-requests", "complexity"]
    .filter((budget) => headers.get(`x-ratelimit-${budget}-remaining`) === "0")
    .map((budget) => Number(headers.get(`x-ratelimit-${budget}-reset`)));
  const retryAt = now + Number(headers.get("retry-after")) * SECOND;
  const until = retryAt > now ? retryAt : Math.max(0, ...resets);
  // Every budget refills within the hour, so a later time is a mistake.
  return until > now ? Math.min(until, now + HOUR) : now + MINUTE;
}

/** Replaces the SDK's error, which carries the whole request and so must not reach a log. */
export function explainFailure(error: unknown, now: number): Error {
  const answered = Answered.safeParse(error);
  if (!answered.success) return new TrackerDown(`Linear did not answer: ${messageOf(error)}`);
  const { status, headers, errors } = answered.data.raw.response;
  const codes = errors.map(({ extensions }) => extensions.code);
  if (status === 429 || codes.includes("RATELIMITED")) return new TrackerLimited("Linear", limitedUntil(headers, now));
  if (status === 401 || codes.includes("AUTHENTICATION_ERROR")) {
    return new Lockout(
      "Linear refuses the API key: it is wrong, or has been revoked.",
      "Set LINEAR_API_KEY to a current key with read and write access, and restart the App. The set-up page (`legion setup`) takes one too.",
    );
  }
  const [problem] = errors;
  if (!problem || status >= 500) return new TrackerDown(`Linear answered with HTTP ${status} and no result.`);

  const text = [...new Set([problem.message, problem.extensions.userPresentableMessage])].filter(Boolean).join(": ");
  const message = `Linear refused a request: ${text}`;
  if (problem.message.startsWith("Entity not found")) return new Refusal(message, "gone");
  if (/conflict on insert|already exists|duplicate label/i.test(text)) return new Refusal(message, "conflict");
  // Linear's own faults come with HTTP 200 too, and may pass.
  const { code, userError } = problem.extensions;
  return userError || FINAL_CODES.includes(code ?? "") ? new Refusal(message, "other") : new Error(message);
}
