import { hkdfSync } from "node:crypto";
import { generateCookie } from "hono/cookie";
import { parse } from "hono/utils/cookie";
import { EncryptJWT, jwtDecrypt } from "jose";
import type { z } from "zod";
import { SECOND } from "../../clock.ts";
import type { Call } from "../../runtime/http.ts";
import type { Services } from "../../runtime/services.ts";

/** A cookie that the browser can neither read nor change. Its key comes from the App's secrets, so any replica has it. */
export function sealedCookie<T>(
  { settings, clock, appUrl }: Pick<Services, "settings" | "clock" | "appUrl">,
  { name, schema, lifeMs }: { name: string; schema: z.ZodType<T>; lifeMs: number },
) {
  const { privateKey, webhookSecret, clientSecret } = settings.github;
  const secrets = JSON.stringify([privateKey, webhookSecret, clientSecret]);
  const key = new Uint8Array(hkdfSync("sha256", secrets, "", `legion cookie ${name}`, 32));
  const secure = () => appUrl().startsWith("https:");
  // The prefix keeps a sibling domain from planting one.
  const fullName = () => (secure() ? `__Host-${name}` : name);
  // Lax, not Strict: people arrive by links from GitHub.
  const header = (value: string, maxAge: number) =>
    generateCookie(fullName(), value, { path: "/", httpOnly: true, sameSite: "Lax", secure: secure(), maxAge });

  return {
    clear: () => header("", 0),
    async set(value: T): Promise<string> {
      const sealed = new EncryptJWT({ value }).setProtectedHeader({ alg: "dir", enc: "A256GCM" });
      return header(await sealed.setExpirationTime(new Date(clock.now() + lifeMs)).encrypt(key), lifeMs / SECOND);
    },
    async read(request: Call): Promise<T | undefined> {
      const sealed = parse(request.req.header("cookie") ?? "")[fullName()];
      if (!sealed) return undefined;
      const options = { currentDate: new Date(clock.now()), keyManagementAlgorithms: ["dir"] };
      const opened = await jwtDecrypt(sealed, key, options).catch(() => undefined);
      return schema.safeParse(opened?.payload.value).data;
    },
  };
}
