import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, parseJson } from "./failure.ts";
import type { Log } from "./log.ts";
import { Refusal } from "./protocol/messages.ts";

const FIRST_BACKOFF_MS = 200;
const LONGEST_BACKOFF_MS = 5000;
const PATIENCE_MS = 10 * 60_000;

/** The App's final no. */
export class Refused extends Error {}

export interface Call {
  url: string;
  token: string;
  body: unknown;
  timeoutMs: number;
  signal: AbortSignal;
}

export async function post({ url, token, body, timeoutMs, signal }: Call): Promise<unknown> {
  signal.throwIfAborted();
  const attempt = new AbortController();
  const abort = () => attempt.abort(new Error("no answer came in time"));
  const timer = setTimeout(abort, timeoutMs);
  signal.addEventListener("abort", abort);
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(body),
      redirect: "manual",
      signal: attempt.signal,
    });
    const answer = parseJson(await response.text());
    if (response.ok) return answer;
    const refusal = Refusal.safeParse(answer).data?.error;
    // Without a refusal in it, one of these comes from a proxy or a tunnel with no App behind it just now.
    const passing = refusal === undefined && [404, 408, 429].includes(response.status);
    if (response.status < 400 || response.status >= 500 || passing) throw new Error(`HTTP ${response.status}`);
    throw new Refused(`The App refused this job's request: ${refusal ?? `HTTP ${response.status}`}`);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}

/** Sends the same request until the App answers, so that its restart loses no work. */
export async function postPatiently(call: Call, log: Log): Promise<unknown> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let backoff = FIRST_BACKOFF_MS; ; backoff = Math.min(backoff * 2, LONGEST_BACKOFF_MS)) {
    try {
      return await post(call);
    } catch (error) {
      if (error instanceof Refused) throw error;
      const problem = `The App did not answer at ${call.url}: ${messageOf(error)}.`;
      if (call.signal.aborted || Date.now() > deadline) {
        throw new Error(`${problem} Check that it is running, and that app-url in the caller workflow is right.`);
      }
      if (backoff === FIRST_BACKOFF_MS) log.line(`${problem} Trying again for up to ${PATIENCE_MS / 60_000} minutes.`);
      await sleep(backoff, undefined, { signal: call.signal }).catch(() => undefined);
    }
  }
}
