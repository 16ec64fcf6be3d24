import { SECOND } from "../../clock.ts";
import { messageOf } from "../../errors.ts";
import type { Answers } from "./answers.ts";

export const REACH_PATH = "/setup/reach";

export interface Doubt {
  message: string;
  /** No webhook could ever arrive there. Any other doubt may be overruled. */
  certain?: boolean;
  /** Another server says yes there, so GitHub may well count a webhook as delivered. */
  misleading?: boolean;
}

const isLoopback = (url: string) =>
  /^(localhost|.*\.localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)$/.test(new URL(url).hostname);

/** Asks the public address for a mark that only this Legion has. */
export async function doubtAbout(
  { publicUrl, webUrl }: Pick<Answers, "publicUrl" | "webUrl">,
  mark: string,
): Promise<Doubt | undefined> {
  if (isLoopback(publicUrl) && !isLoopback(webUrl))
    return { certain: true, message: "Only this machine can reach that address. Give the one of a proxy or a tunnel." };
  try {
    const response = await fetch(publicUrl + REACH_PATH, {
      redirect: "manual",
      signal: AbortSignal.timeout(8 * SECOND),
    });
    if ((await response.text()) !== JSON.stringify(mark))
      return {
        message: `Something else answers there (HTTP ${response.status}). Forward that address to this server, with no sign-in in front.`,
        misleading: response.ok,
      };
  } catch (error) {
    const cause = messageOf(error instanceof Error && error.cause ? error.cause : error) || "no answer";
    return {
      message: `Legion could not reach itself there (${cause}). Start your proxy or tunnel, and check the name.`,
    };
  }
  if (publicUrl.startsWith("http:") && !isLoopback(publicUrl))
    return { message: "It answers, but over plain HTTP, so code and tokens would cross the network unencrypted." };
  return undefined;
}
