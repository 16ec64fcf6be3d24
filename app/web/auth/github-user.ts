import { z } from "zod";
import { SECOND } from "../../clock.ts";
import { HttpError } from "../../runtime/http.ts";
import type { Settings } from "../../settings.ts";
import type { SignIn } from "./sign-ins.ts";

const TIMEOUT_MS = 30 * SECOND;

/** GitHub refuses with the status 200. */
const Answer = z.object({ access_token: z.string().optional(), error: z.string().optional() });

/** Trades the code for a user token, and learns who it is and what they may read. The token goes no further. */
export async function identify(
  { webUrl, apiUrl, clientId, clientSecret }: Settings["github"],
  grant: { code: string; code_verifier: string; redirect_uri: string },
): Promise<Omit<SignIn, "at">> {
  const response = await fetch(`${webUrl}/login/oauth/access_token`, {
    method: "POST",
    headers: { accept: "application/json", "content-type": "application/json" },
    body: JSON.stringify({ client_id: clientId, client_secret: clientSecret, ...grant }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const answer = Answer.safeParse(await response.json().catch(() => undefined)).data;
  if (!answer?.access_token) {
    const remedy =
      answer?.error === "incorrect_client_credentials"
        ? "Ask Legion's operator to check GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET."
        : "Sign in again.";
    throw new HttpError(400, `GitHub refused the sign-in (${answer?.error ?? response.status}). ${remedy}`);
  }

  const { Octokit } = await import("@octokit/rest");
  const request = { signal: AbortSignal.timeout(2 * TIMEOUT_MS) };
  const { rest, paginate } = new Octokit({ baseUrl: apiUrl, auth: answer.access_token, request });
  const { data: user } = await rest.users.getAuthenticated();
  const repos: SignIn["repos"] = [];
  const page = { per_page: 100 };
  for (const { id, suspended_at } of await paginate("GET /user/installations", page)) {
    if (suspended_at) continue;
    // To see an installation is not to see all of its repositories.
    const listed = await paginate("GET /user/installations/{installation_id}/repositories", {
      ...page,
      installation_id: id,
    });
    for (const { id, permissions } of listed)
      if (permissions?.pull) repos.push({ id: Number(id), canWrite: permissions.push });
  }
  return { userId: Number(user.id), login: user.login, repos };
}
