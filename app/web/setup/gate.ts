import { randomBytes } from "node:crypto";
import { generateCookie } from "hono/cookie";
import { parse } from "hono/utils/cookie";
import { type Call, HttpError, readBody } from "../../runtime/http.ts";
import { sameSecret } from "../auth/forms.ts";

const COOKIE = "legion-setup";

export const newSecret = (): string => randomBytes(24).toString("base64url");

/** Lets in one browser: the first that brings the token from the terminal. */
export class Gate {
  readonly token = newSecret();
  readonly formToken = newSecret();
  #session: string | undefined;

  /** The cookie to set, if this is the token's first use. */
  enter(token: string): string | undefined {
    if (this.#session || !sameSecret(token, this.token)) return undefined;
    this.#session = newSecret();
    // Lax, not Strict: GitHub sends the browser back here.
    return generateCookie(COOKIE, this.#session, { path: "/setup", httpOnly: true, sameSite: "Lax" });
  }

  admits(request: Call): boolean {
    return (
      this.#session !== undefined && sameSecret(parse(request.req.header("cookie") ?? "")[COOKIE] ?? "", this.#session)
    );
  }

  async readForm(request: Call): Promise<Record<string, string>> {
    const form = new URLSearchParams((await readBody(request, 16_384)).toString());
    if (!sameSecret(form.get("token") ?? "", this.formToken))
      throw new HttpError(403, "That request did not come from the set-up page.");
    return Object.fromEntries(Array.from(form, ([name, value]) => [name, value.trim()]));
  }
}
