import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { closeServer, DRAIN_MS, type Listener, listen } from "../../legion.ts";
import type { Settings } from "../../settings.ts";

/** A port that stays open while the server behind it is replaced. A request that comes in between waits for the next. */
export class Port implements Listener {
  readonly #at: Pick<Settings, "host" | "port">;
  readonly #front = createServer((request, response) => this.#take(request, response));
  readonly #waiting: [IncomingMessage, ServerResponse][] = [];
  readonly #underWay = new Set<ServerResponse>();
  #behind: Server | undefined;
  #url: string | undefined;
  #shutting: Promise<void> | undefined;

  constructor(at: Pick<Settings, "host" | "port">) {
    this.#at = at;
  }

  async open(server: Server): Promise<string> {
    this.#url ??= await listen(this.#front, this.#at);
    this.#behind = server;
    // Not at once: the caller has yet to learn its own address.
    setImmediate(() => {
      for (const held of this.#waiting.splice(0)) this.#take(...held);
    });
    return this.#url;
  }

  async close(): Promise<void> {
    if (this.#shutting) return this.#shutting;
    this.#behind = undefined;
    const impatient = setTimeout(() => {
      for (const response of this.#underWay) response.destroy();
    }, DRAIN_MS);
    await Promise.all([...this.#underWay].map((response) => new Promise((ended) => response.once("close", ended))));
    clearTimeout(impatient);
  }

  /** No server follows, so no more connections are taken. */
  shut(): Promise<void> {
    for (const [, response] of this.#waiting.splice(0)) response.destroy();
    this.#shutting ??= closeServer(this.#front);
    return this.#shutting;
  }

  #take(request: IncomingMessage, response: ServerResponse): void {
    if (request.socket.destroyed) return;
    if (!this.#behind) {
      this.#waiting.push([request, response]);
      return;
    }
    this.#underWay.add(response.once("close", () => this.#underWay.delete(response)));
    this.#behind.emit("request", request, response);
  }
}
