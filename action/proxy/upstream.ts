import type { IncomingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type Dispatcher, request } from "undici";
import { messageOf } from "../failure.ts";
import { dispatcherFor } from "./dispatcher.ts";
import { type Refusal, refusalIn } from "./refusals.ts";
import { keyHeaders, type Route, type Upstream } from "./routes.ts";

const BACKOFF_SECONDS = [1, 2, 4];
/** A longer wait is the App's to make, with no runner being paid for. */
const PATIENCE_SECONDS = 15;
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

/** The one provider or gateway that a session talks to. */
export class UpstreamClient {
  readonly #upstream: Upstream;
  readonly #dispatcher: Dispatcher;

  constructor(upstream: Upstream) {
    this.#upstream = upstream;
    // A model may think for many minutes in silence. The run's own time limit bounds that.
    const options = { headersTimeout: 0, bodyTimeout: 0, connectTimeout: 5000 };
    this.#dispatcher = dispatcherFor(upstream.baseUrl, options);
  }

  /** Tries again a few times when the provider is busy or out of reach. */
  async send(sent: ModelRequest): Promise<Answer> {
    let waited = 0;
    for (const backoff of BACKOFF_SECONDS) {
      const answer = await this.#sendOnce(sent);
      if (answer.type !== "refused" || ["credentials", "quota"].includes(answer.refusal.kind)) return answer;
      const seconds = answer.refusal.retryAfterSeconds ?? backoff;
      waited += seconds;
      if (waited > PATIENCE_SECONDS) return answer;
      await sleep(seconds * 1000, undefined, { signal: sent.signal });
    }
    return this.#sendOnce(sent);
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
      return response.statusCode < 300 ? { type: "accepted", response } : await this.#readError(response);
    } catch (error) {
      signal.throwIfAborted();
      const remedy = "Check the agent's `base_url` and the runner's network.";
      const message = `The model's server could not be reached: ${messageOf(error)}. ${remedy}`;
      return { type: "refused", refusal: { kind: "agent", message } };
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
