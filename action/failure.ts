import type { Failure } from "./protocol/messages.ts";

/** Ends a run. The App chooses what happens next by `kind`, and shows people the message. */
export class RunFailure extends Error {
  readonly kind: Failure["kind"];
  readonly retryAfterSeconds: number | undefined;

  constructor(kind: Failure["kind"], message: string, retryAfterSeconds?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? `${error.message} (${error.cause.message})` : error.message;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
