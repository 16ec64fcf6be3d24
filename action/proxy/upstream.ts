import type { IncomingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type Dispatcher, request } from "undici";
import { messageOf } from "../failure.ts";
import { dispatcherFor } from "./dispatcher.ts";
import { type Refusal, refusalIn } from "./refusals.ts";
import { keyHeaders, type Route, type Upstream } from "./routes.ts";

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
  /^(authorization|x-api-key|x-goog-api-key|cookie|host|connection|keep-alive|upgrade|expect|te|proxy-.*|transfer-encoding|content-length|accept-encoding)$/;

export type Answer =
  | { type: "accepted"; response: Dispatcher.ResponseData }
  | { type: "rejected"; status: number; body: string }
  | { type: "refused"; refusal: Refusal };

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
    this.#dispatcher = dispatcherFor(upstream.baseUrl, options);
  }

  /** Waits and tries again, for some minutes, while the provider is busy or out of reach. */
  async send(sent: ModelRequest, onWait: (refusal: Refusal) => void): Promise<Answer> {
    for (;;) {
      await sleep(Math.max(0, (this.#outage?.notBefore ?? 0) - Date.now()), undefined, { signal: sent.signal });
      const answer = await this.#sendOnce(sent);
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
    const headers = {
      ...Object.fromEntries(Object.entries(given).filter(([name]) => !NOT_FORWARDED.test(name))),
      ...keyHeaders(route.dialect, this.#upstream),
      "accept-encoding": "identity",
    };
    try {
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
      const remedy = "Check the agent's `base_url` and the runner's network.";
      const message = `The model's server could not be reached: ${messageOf(error)}. ${remedy}`;
      const passing = this.#reached || (error instanceof Error && "code" in error && PASSING.test(String(error.code)));
      return { type: "refused", refusal: { kind: passing ? "rate-limit" : "agent", message } };
    }
  }

  async #readError({ statusCode: status, headers, body: stream }: Dispatcher.ResponseData): Promise<Answer> {
    const { key, provider } = this.#upstream;
    let text = "";
    for await (const chunk of stream) {
      text += chunk;
      if (text.length > LARGEST_ERROR) break;
    }
    // A keyless server's placeholder may be any short word, which an error can hold by chance.
    const body = key.length < 8 ? text : text.replaceAll(key, "***");
    const refusal = refusalIn({ status, body, retryAfter: headers["retry-after"]?.toString() }, provider, Date.now());
    return refusal ? { type: "refused", refusal } : { type: "rejected", status, body };
  }
}
