import { GraphQLError } from "graphql";
import type { Fault } from "./handle.ts";

export function linearError(message: string, code: string, type: string): GraphQLError {
  return new GraphQLError(message, { extensions: { type, code, userError: true, userPresentableMessage: message } });
}

export const inputError = (message: string) => linearError(message, "INPUT_ERROR", "invalid input");
export const invalidArgument = (message: string) => linearError(message, "INVALID_INPUT", "invalid input");
export const forbidden = (message: string) => linearError(message, "FORBIDDEN", "forbidden");
export const unauthenticated = (message: string) =>
  linearError(message, "AUTHENTICATION_ERROR", "authentication error");

export function found<T>(entity: string, record: T | undefined): T {
  if (record === undefined) throw inputError(`Entity not found: ${entity}`);
  return record;
}

/** Linear is known to refuse in two ways: 400 with a reset time in milliseconds, and 429 with `Retry-After`. */
export function rateLimitFault(limit: { resetAt: number } | { retryAfterSeconds: number }): Fault {
  const body = { errors: [linearError("Rate limit exceeded", "RATELIMITED", "ratelimited").toJSON()] };
  if ("retryAfterSeconds" in limit) {
    return { when: "before", answer: { status: 429, body, headers: { "retry-after": `${limit.retryAfterSeconds}` } } };
  }
  const headers = { "x-ratelimit-requests-remaining": "0", "x-ratelimit-requests-reset": `${limit.resetAt}` };
  return { when: "before", answer: { status: 400, body, headers } };
}
