import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { request } from "node:http";
import { SECOND } from "../../clock.ts";
import type { Delivery } from "./handle.ts";
import { nodeId, repoShape, userShape } from "./shapes/accounts.ts";
import type { Repo, User } from "./state.ts";

const ANSWER_WITHIN = 10 * SECOND;

/** Signs and sends each event once. As on GitHub, they are in no promised order and are never retried. */
export class Webhooks {
  secret = randomBytes(20).toString("hex");
  readonly deliveries: Delivery[] = [];
  readonly filters = new Set<(delivery: Delivery) => boolean>();
  readonly #underWay = new Set<AbortController>();
  url: string | undefined;

  get active(): number {
    return this.#underWay.size;
  }

  publish(event: string, payload: Record<string, unknown>): void {
    const delivery: Delivery = { id: randomUUID(), event, payload };
    this.deliveries.push(delivery);
    if ([...this.filters].every((filter) => filter(delivery))) void this.send(delivery);
  }

  async send(delivery: Delivery): Promise<void> {
    const abort = new AbortController();
    this.#underWay.add(abort);
    delivery.status = await this.#post(delivery, abort.signal).catch(() => 0);
    this.#underWay.delete(abort);
  }

  stop(): void {
    this.url = undefined;
    for (const abort of this.#underWay) abort.abort();
  }

  #post({ id, event, payload }: Delivery, signal: AbortSignal): Promise<number> {
    return new Promise((resolve, reject) => {
      if (!this.url) return resolve(0);
      const body = Buffer.from(JSON.stringify(payload));
      const headers = {
        "content-type": "application/json",
        "user-agent": "GitHub-Hookshot/sandbox",
        "x-github-event": event,
        "x-github-delivery": id,
        "x-hub-signature-256": `sha256=${createHmac("sha256", this.secret).update(body).digest("hex")}`,
      };
      // A new connection each time: a kept one would lose the first delivery after the App restarts.
      const options = { method: "POST", headers, signal, agent: false, timeout: ANSWER_WITHIN };
      const outgoing = request(this.url, options, (response) => resolve(response.resume().statusCode ?? 0));
      outgoing.on("timeout", () => outgoing.destroy(new Error("No answer in time.")));
      outgoing.on("error", reject).end(body);
    });
  }
}

export function emit(repo: Repo, event: string, sender: User, payload: Record<string, unknown>): void {
  const { hub } = repo;
  hub.webhooks.publish(event, {
    repository: repoShape(repo),
    sender: userShape(hub, sender),
    installation: { id: hub.installationId, node_id: nodeId("I", hub.installationId) },
    ...payload,
  });
}
