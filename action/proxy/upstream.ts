import type { IncomingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type Dispatcher, request } from "undici";
import { messageOf } from "../failure.ts";
import { credentialsFor, type Upstream } from "./credentials.ts";
import { dispatcherFor } from "./dispatcher.ts";
import { ExchangeFailure } from "./federation.ts";
import { type Refusal, refusalIn } from "./refusals.ts";
import { addressOf, type Route } from "./routes.ts";

/** A longer wait is the App's to make, with no runner being paid for. */
const PATIENCE_SECONDS = 240;
/** A server that has never been reached is more likely misspelt than down. */
const PATIENCE_IF_UNREACHED_SECONDS = 7;
const LONGEST_BACKOFF_SECONDS = 30;
/** The server is there, or may be: the connection was cut, or the network is slow. */
const PASSING = /^(ECONNRESET|EPIPE|ETIMEDOUT|EAI_AGAIN|UND_ERR_(SOCKET|CONNECT_TIMEOUT))$/;
const LARGEST_ERROR = 64 * 1024;

/** A CLI's own credentials, and whatever concerns only one hop. */
const NOT_FORWARDED =
  /^(authorization|(x-|x-goog-)?api-key|x-goog-user-project|x-amz-.*|cookie|host|connection|keep-alive|upgrade|expect|te|proxy-.*|transfer-encoding|content-length|accept-encoding)$/;

export type Answer =
  | { type: "accepted"; response: Dispatcher.ResponseData }
  | { type: "rejected"; status: number; body: string }
  /** `stale` when it was a short-lived credential that was refused, so that a new one may do. */
  | { type: "refused"; refusal: Refusal; stale?: boolean };

export interface ModelRequest {
  route: Route;
  headers: IncomingHttpHeaders;
  body: Buffer;
  signal: AbortSignal;
}

/** The seconds until the next try, or undefined to give up. `waited` is how long the trouble has lasted. */
export function pauseAfter(refusal: Refusal, { tries, waited }: { tries: number; waited: number }): number | undefined {
  if (refusal.kind === "credentials" || refusal.kind === "quota") return undefined;
  const seconds = Math.max(refusal.retryAfterSeconds ?? 0, Math.min(2 ** tries, LONGEST_BACKOFF_SECONDS));
  const patience = refusal.kind === "agent" ? PATIENCE_IF_UNREACHED_SECONDS : PATIENCE_SECONDS;
  return Math.floor(waited) + seconds > patience ? undefined : seconds;
}

/** The one provider or gateway that a session talks to. */
export class UpstreamClient {
  readonly #upstream: Upstream;
  readonly #dispatcher: Dispatcher;
  #reached = false;
  /** It outlasts a request, as a CLI may tire of waiting and send that again. */
  #outage: { since: number; tries: number; notBefore: number } | undefined;

  constructor(upstream: Upstream) {
    this.#upstream = upstream;
    // A model may think for many minutes in silence. The run's own time limit bounds that.
    const options = { headersTimeout: 0, bodyTimeout: 0, connectTimeout: 5000 };
    this.#dispatcher = dispatcherFor(addressOf(upstream), options);
  }

  /** Waits and tries again, for some minutes, while the provider is busy or out of reach. */
  async send(sent: ModelRequest, onWait: (refusal: Refusal) => void): Promise<Answer> {
    for (;;) {
      await sleep(Math.max(0, (this.#outage?.notBefore ?? 0) - Date.now()), undefined, { signal: sent.signal });
      let answer = await this.#sendOnce(sent);
      if (answer.type === "refused" && answer.stale) answer = await this.#sendOnce(sent);
      if (!sent.route.billed) return answer;
      const { since = Date.now(), tries = 0 } = this.#outage ?? {};
      this.#outage = undefined;
      if (answer.type !== "refused") return answer;
      const seconds = pauseAfter(answer.refusal, { tries, waited: (Date.now() - since) / 1000 });
      if (seconds === undefined) return answer;
      this.#outage = { since, tries: tries + 1, notBefore: Date.now() + seconds * 1000 };
      onWait(answer.refusal);
    }
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  async #sendOnce({ route, headers: given, body, signal }: ModelRequest): Promise<Answer> {
    try {
      const headers = {
        ...Object.fromEntries(Object.entries(given).filter(([name]) => !NOT_FORWARDED.test(name))),
        ...(await credentialsFor(this.#upstream, { ...route, body, betas: given["anthropic-beta"] })),
        "accept-encoding": "identity",
      };
      // This follows no redirect, which would take the key elsewhere.
      const response = await request(route.url, {
        method: "POST",
        headers,
        body,
        signal,
        dispatcher: this.#dispatcher,
      });
      this.#reached = true;
      return response.statusCode < 300 ? { type: "accepted", response } : await this.#readError(response);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ExchangeFailure) return { type: "refused", refusal: error.refusal };
      const { provider, accounts = {} } = this.#upstream;
      const setting = provider in accounts ? `\`providers.${provider}\`` : "the agent's `base_url`";
      const remedy = `Check ${setting} and the runner's network.`;
      const message = `The model's server could not be reached: ${messageOf(error)}. ${remedy}`;
      const passing = this.#reached || (error instanceof Error && "code" in error && PASSING.test(String(error.code)));
      return { type: "refused", refusal: { kind: passing ? "rate-limit" : "agent", message } };
    }
  }

  async #readError({ statusCode: status, headers, body: stream }: Dispatcher.ResponseData): Promise<Answer> {
    const { key, federation } = this.#upstream;
    let text = "";
    for await (const chunk of stream) {
      text += chunk;
      if (text.length > LARGEST_ERROR) break;
    }
    // An error may quote the request, as AWS does for a wrong signature. A placeholder key may be any short word.
    const secrets = [key ?? "", ...(federation?.secrets ?? [])].filter(({ length }) => length >= 8);
    const body = secrets.reduce((redacted, secret) => redacted.replaceAll(secret, "***"), text);
    const refusal = refusalIn(
      { status, body, retryAfter: headers["retry-after"]?.toString() },
      this.#upstream,
      Date.now(),
    );
    if (!refusal) return { type: "rejected", status, body };
    const stale = federation !== undefined && refusal.kind === "credentials";
    if (stale) federation.forget();
    return { type: "refused", refusal, stale };
  }
}
