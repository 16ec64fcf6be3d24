import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { SECOND } from "../../clock.ts";
import type { Delivery } from "./handle.ts";
import type { Store, User } from "./store.ts";

// Linear waits five seconds. A busy machine may need longer, and should not lose a delivery for it.
const TIMEOUT = 30 * SECOND;

interface EntityChange {
  type: string;
  action: "create" | "update" | "remove";
  url: string;
  data: object;
  updatedFrom?: object;
}

/** Sends deliveries one at a time, in order. A failed one is not tried again unless asked. */
export class Webhooks {
  readonly secret = `lin_wh_${randomBytes(20).toString("hex")}`;
  readonly deliveries: Delivery[] = [];
  readonly filters = new Set<(delivery: Delivery) => boolean>();
  url: string | undefined;
  pending = 0;
  readonly #subscription = randomUUID();
  readonly #stopping = new AbortController();
  #queue = Promise.resolve();

  emitChange({ store, viewer }: { store: Store; viewer: User }, change: EntityChange): void {
    const actor = { id: viewer.id, type: "user", name: viewer.name, email: viewer.email };
    this.emit(change.type, { ...change, actor, createdAt: store.timestamp(), organizationId: store.organization.id });
  }

  emit(event: string, payload: Record<string, unknown>): void {
    const delivery = { id: randomUUID(), event, payload: { ...payload, webhookId: this.#subscription } };
    this.deliveries.push(delivery);
    if ([...this.filters].every((filter) => filter(delivery))) void this.send(delivery);
  }

  send(delivery: Delivery): Promise<void> {
    if (!this.url) return Promise.resolve();
    this.pending++;
    this.#queue = this.#queue.then(async () => {
      delivery.status = await this.#post(delivery).catch(() => 0);
      this.pending--;
    });
    return this.#queue;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#queue;
  }

  async #post(delivery: Delivery): Promise<number> {
    if (!this.url) return 0;
    // The SDK's verifier compares this with the real time, whatever a story's clock says.
    const webhookTimestamp = Date.now();
    const body = JSON.stringify({ ...delivery.payload, webhookTimestamp });
    const response = await fetch(this.url, {
      method: "POST",
      body,
      redirect: "manual",
      signal: AbortSignal.any([this.#stopping.signal, AbortSignal.timeout(TIMEOUT)]),
      headers: {
        "content-type": "application/json; charset=utf-8",
        "user-agent": "Linear-Webhook",
        "linear-delivery": delivery.id,
        "linear-event": delivery.event,
        "linear-timestamp": `${webhookTimestamp}`,
        "linear-signature": createHmac("sha256", this.secret).update(body).digest("hex"),
      },
    });
    await response.arrayBuffer();
    return response.status;
  }
}
