import { randomBytes } from "node:crypto";
import { type Clock, DAY, MINUTE, SECOND } from "../../clock.ts";
import type { Fault } from "./handle.ts";

type Answer = Exclude<Fault["answer"], "drop">;

const REPLAY_MS = 30 * MINUTE;

const secret = (prefix: string) => prefix + randomBytes(20).toString("hex");
const refuse = (error: string, status = 400): Answer => ({ status, body: { error } });

/** One OAuth application, whose installation the workspace's admin always approves. */
export class OAuthApp {
  readonly clientId = secret("");
  readonly clientSecret = secret("");
  readonly #clock: Clock;
  readonly #codes = new Map<string, { redirectUri: string; scope: string }>();
  readonly #expiries = new Map<string, number>();
  readonly #refreshTokens = new Map<string, { scope: string; spent?: { at: number; answer: Answer } }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get installed(): boolean {
    return this.#refreshTokens.size > 0;
  }

  accepts(authorization: string | undefined): boolean {
    const token = /^Bearer (.+)$/.exec(authorization ?? "")?.[1] ?? "";
    return (this.#expiries.get(token) ?? 0) > this.#clock.now();
  }

  revoke(): void {
    this.#expiries.clear();
    this.#refreshTokens.clear();
  }

  authorize(query: URLSearchParams): Answer {
    const [redirectUri, scopes] = [query.get("redirect_uri") ?? "", query.get("scope")?.split(",") ?? []];
    if (query.get("client_id") !== this.clientId) return refuse("invalid_client");
    if (query.get("response_type") !== "code" || query.get("actor") !== "app" || !URL.canParse(redirectUri)) {
      return refuse("invalid_request");
    }
    if (!scopes.includes("read") || scopes.includes("admin")) return refuse("invalid_scope");
    const code = secret("");
    this.#codes.set(code, { redirectUri, scope: scopes.join(" ") });
    const location = new URL(redirectUri);
    location.search = new URLSearchParams({ code, state: query.get("state") ?? "" }).toString();
    return { status: 302, headers: { location: location.href } };
  }

  token(form: URLSearchParams): Answer {
    if (form.get("client_id") !== this.clientId || form.get("client_secret") !== this.clientSecret) {
      return refuse("invalid_client", 401);
    }
    if (form.get("grant_type") === "refresh_token") return this.#refresh(form.get("refresh_token") ?? "");
    if (form.get("grant_type") !== "authorization_code") return refuse("unsupported_grant_type");
    const code = form.get("code") ?? "";
    const grant = this.#codes.get(code);
    this.#codes.delete(code);
    return grant?.redirectUri === form.get("redirect_uri") ? this.#issue(grant.scope) : refuse("invalid_grant");
  }

  /** A spent token gets the same answer for half an hour, in case the first was lost. */
  #refresh(token: string): Answer {
    const grant = this.#refreshTokens.get(token);
    if (!grant) return refuse("invalid_grant");
    grant.spent ??= { at: this.#clock.now(), answer: this.#issue(grant.scope) };
    if (this.#clock.now() - grant.spent.at <= REPLAY_MS) return grant.spent.answer;
    return { status: 400, body: { error: "invalid_request", error_description: "Refresh token expired" } };
  }

  #issue(scope: string): Answer {
    const [access_token, refresh_token] = [secret("lin_oauth_"), secret("lin_refresh_")];
    this.#expiries.set(access_token, this.#clock.now() + DAY);
    this.#refreshTokens.set(refresh_token, { scope });
    return {
      status: 200,
      body: { access_token, refresh_token, token_type: "Bearer", expires_in: DAY / SECOND, scope },
    };
  }
}
