import { LinearClient } from "@linear/sdk";
import { z } from "zod";
import { type Clock, SECOND } from "../clock.ts";
import { messageOf, RateLimited, UserError } from "../errors.ts";
import type { LinearSettings } from "../settings.ts";
import { explainFailure } from "./failures.ts";
import { type Operation, operations, type Page } from "./operations.ts";

const TIMEOUT = 30 * SECOND;

type Variables = Record<string, unknown>;

/** Sends operations and checks their answers. It never retries: the caller's next pass does. */
export class LinearApi {
  readonly #credentials: { apiKey: string; apiUrl: string };
  readonly #clock: Clock;
  #limitedUntil = 0;
  #viewerId: string | undefined;

  constructor({ apiKey, apiUrl }: LinearSettings, clock: Clock) {
    this.#credentials = { apiKey, apiUrl };
    this.#clock = clock;
    try {
      this.#client();
    } catch (error) {
      throw new UserError(`Linear's API key or URL cannot be used. ${messageOf(error)}`);
    }
  }

  async send<Reply>({ query, reply }: Operation<Reply>, variables: Variables = {}): Promise<Reply> {
    if (this.#clock.now() < this.#limitedUntil) throw new RateLimited("Linear", this.#limitedUntil);
    const { data } = await this.#client()
      .rawRequest(query, variables)
      .catch((error: unknown) => {
        const failure = explainFailure(error, this.#clock.now());
        if (failure instanceof RateLimited) this.#limitedUntil = failure.until;
        throw failure;
      });
    const parsed = reply.safeParse(data);
    if (!parsed.success) throw new Error(`Linear's answer is not as expected:\n${z.prettifyError(parsed.error)}`);
    return parsed.data;
  }

  /** Every node of the connection that `select` picks, and the reply that held its last page. */
  async all<Reply, Node>(
    operation: Operation<Reply>,
    variables: Variables,
    select: (reply: Reply) => Page<Node>,
  ): Promise<{ nodes: Node[]; reply: Reply }> {
    const nodes: Node[] = [];
    const cursors = new Set<string>();
    let after: string | null = null;
    for (;;) {
      const reply: Reply = await this.send(operation, { ...variables, after });
      const page = select(reply);
      nodes.push(...page.nodes);
      if (!page.pageInfo.hasNextPage) return { nodes, reply };
      after = page.pageInfo.endCursor;
      if (!after || cursors.has(after)) throw new Error("Linear promised another page and gave no new cursor.");
      cursors.add(after);
    }
  }

  /** The user who owns the key, and so is the author of all that Legion writes. */
  async viewerId(): Promise<string> {
    this.#viewerId ??= (await this.send(operations.viewer)).viewer.id;
    return this.#viewerId;
  }

  // The SDK takes a signal only for a whole client, so each request has a client of its own.
  #client() {
    return new LinearClient({ ...this.#credentials, signal: AbortSignal.timeout(TIMEOUT) }).client;
  }
}
