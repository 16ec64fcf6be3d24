import { request } from "undici";
import { z } from "zod";
import { messageOf, parseJson } from "../failure.ts";
import type { Log } from "../log.ts";
import type { Provider } from "../protocol/providers.ts";
import { dispatcherFor } from "./dispatcher.ts";
import type { Exchange, Grant, Post } from "./exchanges.ts";
import { type Refusal, wordsIn } from "./refusals.ts";

const TIMEOUT_MS = 20_000;
const RENEW_BEFORE_SECONDS = 120;
/** AWS answers these with 400, though they pass. */
const PASSING = /IDPCommunicationError|Throttling/;

/** The job got no credential. `status` is 0 if there was no answer. */
export class ExchangeFailure extends Error {
  readonly refusal: Refusal;
  readonly status: number;

  constructor(refusal: Refusal, status: number) {
    super(refusal.message);
    this.refusal = refusal;
    this.status = status;
  }
}

/** Keeps a provider's short-lived credential fresh, by swapping a new OIDC token of the job's for each. */
export class Federation {
  /** Each token that it has been granted. */
  readonly secrets: string[] = [];
  readonly #provider: Provider;
  readonly #exchange: Exchange;
  readonly #log: Pick<Log, "mask">;
  #held: { grant: Grant; renewAt: number } | undefined;
  #renewal: Promise<Grant> | undefined;

  constructor({ provider, exchange, log }: { provider: Provider; exchange: Exchange; log: Pick<Log, "mask"> }) {
    this.#provider = provider;
    this.#exchange = exchange;
    this.#log = log;
  }

  /** Throws an `ExchangeFailure`. Requests that come together share one exchange. */
  async grant(): Promise<Grant> {
    if (this.#held && Date.now() < this.#held.renewAt) return this.#held.grant;
    this.#renewal ??= this.#renew().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  /** For a credential that its provider has refused before its time. */
  forget(): void {
    this.#held = undefined;
  }

  async #renew(): Promise<Grant> {
    const asked = Date.now();
    const idToken = await this.#idToken();
    const post: Post = (url, body, headers) => {
      const form = body instanceof URLSearchParams;
      return this.#call(url, {
        body: form ? String(body) : JSON.stringify(body),
        headers: { ...headers, "content-type": form ? "application/x-www-form-urlencoded" : "application/json" },
        refused: `The provider refused this job's OIDC token, whose audience is ${this.#exchange.audience}. Check \`providers.${this.#provider}\`, and that the provider trusts this repository.`,
        hidden: idToken,
      });
    };
    const grant = await this.#exchange.swap(idToken, post).catch((error) => {
      throw error instanceof ExchangeFailure ? error : this.#noCredential();
    });
    for (const secret of [grant.token, grant.aws?.secretAccessKey ?? ""]) {
      this.#log.mask(`the ${this.#provider} credential`, secret);
    }
    this.secrets.push(grant.token);
    const useFor = Math.max(grant.seconds - RENEW_BEFORE_SECONDS, grant.seconds / 2);
    this.#held = { grant, renewAt: asked + useFor * 1000 };
    return grant;
  }

  /** Not by @actions/core: it masks the token with a workflow command, which would be printed while those are off. */
  async #idToken(): Promise<string> {
    const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: bearer = "" } = process.env;
    const answer = await this.#call(`${url}&audience=${encodeURIComponent(this.#exchange.audience)}`, {
      headers: { authorization: `Bearer ${bearer}` },
      refused: "GitHub gave this job no OIDC token. Grant it `id-token: write` in .github/workflows/legion.yml.",
      hidden: bearer,
    });
    const token = z.object({ value: z.string() }).safeParse(parseJson(answer)).data?.value;
    if (!token) throw this.#noCredential();
    this.#log.mask("an OIDC token", token);
    return token;
  }

  #noCredential(): ExchangeFailure {
    const message = `The exchange of this job's OIDC token gave no credential. Check the addresses under \`providers.${this.#provider}\`.`;
    return new ExchangeFailure({ kind: "credentials", message }, 200);
  }

  async #call(
    url: string,
    given: { body?: string; headers: Record<string, string>; refused: string; hidden: string },
  ): Promise<string> {
    const { body, headers, refused, hidden } = given;
    const failed = (how: string, status: number) => {
      const message = `The job's OIDC token could not be exchanged: ${new URL(url).host} ${how}.`;
      return new ExchangeFailure({ kind: "rate-limit", message }, status);
    };
    const dispatcher = dispatcherFor(url);
    // This follows no redirect, which would take the token elsewhere.
    const options = { method: body ? "POST" : "GET", body, headers, dispatcher } as const;
    const { status, text } = await request(url, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) })
      .then(async (answer) => ({ status: answer.statusCode, text: await answer.body.text() }))
      .catch((error) => Promise.reject(failed(`did not answer (${messageOf(error)})`, 0)))
      .finally(() => dispatcher.destroy());
    if (status < 300) return text;
    if (status === 408 || status === 429 || status >= 500 || PASSING.test(text))
      throw failed(`gave HTTP ${status}`, status);
    const message = `${refused} It said (HTTP ${status}): ${wordsIn(text.replaceAll(hidden, "***"))}`;
    throw new ExchangeFailure({ kind: "credentials", message }, status);
  }
}
