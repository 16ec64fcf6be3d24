import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, parseJson } from "./failure.ts";
import type { Log } from "./log.ts";
import { Refusal, ROUTES } from "./protocol/messages.ts";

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

export async function post(call: Call): Promise<unknown> {
  call.signal.throwIfAborted();
  const { status, body } = await exchange(call);
  const answer = parseJson(body);
  if (status >= 200 && status < 300) return answer;
  const refusal = Refusal.safeParse(answer).data?.error;
  // Without a refusal in it, one of these comes from a proxy or a tunnel with no App behind it just now.
  const passing = refusal === undefined && [404, 408, 429].includes(status);
  if (status < 400 || status >= 500 || passing) throw new Error(`HTTP ${status}`);
  throw new Refused(`The App refused this job's request: ${refusal ?? `HTTP ${status}`}`);
}

// Not `fetch`: loading it and compiling its parser costs more than the rest of a short run's requests together.
function exchange({ url, token, body, timeoutMs, signal }: Call): Promise<{ status: number; body: string }> {
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    "user-agent": "legion-worker",
  };
  return new Promise((resolve, reject) => {
    const request = (url.startsWith("https:") ? https : http).request(url, { method: "POST", headers, signal });
    const timer = setTimeout(() => request.destroy(new Error("no answer came in time")), timeoutMs);
    request.on("close", () => clearTimeout(timer)).on("error", reject);
    request.on("response", (response) => {
      text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), reject);
    });
    request.end(JSON.stringify(body));
  });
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

/** The App, as a job that has been claimed reaches it. */
export interface AppLink {
  url: string;
  token: string;
  heartbeatMs: number;
}

export const routeOf = ({ url, token }: AppLink, route: keyof typeof ROUTES) => ({ url: url + ROUTES[route], token });
