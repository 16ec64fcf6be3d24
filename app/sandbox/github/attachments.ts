import { createHmac, randomUUID } from "node:crypto";
import { z } from "zod";
import { MINUTE } from "../../clock.ts";
import { found, type Reply } from "./replies.ts";
import type { Hub } from "./state.ts";

/** Stands for private-user-images.githubusercontent.com. The address in the text answers 404, as it does to an App. */
export const SIGNED_PATH = "/private-user-images/";
const LASTS_MS = 5 * MINUTE;

export function attach(hub: Hub, bytes: Buffer): string {
  const id = randomUUID();
  hub.attachments.set(id, bytes);
  return `${hub.url}/user-attachments/assets/${id}`;
}

const signature = (hub: Hub, id: string, until: number) =>
  createHmac("sha256", hub.webhooks.secret).update(`${id} ${until}`).digest("hex");

/** The `full` media type adds the rendered body, of which only the attached images are modelled. */
export function withHtml(hub: Hub, reply: Reply, accept = ""): Reply {
  const item = accept.includes(".full") && z.looseObject({ body: z.string() }).safeParse(reply.body).data;
  if (!item) return reply;
  const until = hub.clock.now() + LASTS_MS;
  const images = [...hub.attachments.keys()]
    .filter((id) => item.body.includes(id))
    .map((id) => `<img src="${hub.url}${SIGNED_PATH}1-${id}.png?until=${until}&amp;jwt=${signature(hub, id, until)}">`);
  return { ...reply, body: { ...item, body_html: `<p>${images.join("")}</p>` } };
}

export function serveAttachment(hub: Hub, { pathname, searchParams }: URL): Reply {
  const [id, until] = [pathname.slice(-40, -4), Number(searchParams.get("until"))];
  const isSigned = until > hub.clock.now() && searchParams.get("jwt") === signature(hub, id, until);
  return { status: 200, body: found(isSigned ? hub.attachments.get(id) : undefined) };
}
