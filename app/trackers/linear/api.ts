import { LinearClient } from "@linear/sdk";
import { z } from "zod";
import { type Clock, SECOND } from "../../clock.ts";
import { messageOf, UserError } from "../../errors.ts";
import { passFence } from "../../store/fence.ts";
import { fetchUpload } from "../background.ts";
import { TrackerLimited } from "../tracker.ts";
import { explainFailure } from "./failures.ts";
import { Lockout } from "./lockout.ts";
import { operations } from "./operations.ts";
import type { Operation, Page } from "./shapes.ts";

export const TIMEOUT = 30 * SECOND;

type Variables = Record<string, unknown>;
type Credentials = { apiKey: string } | { accessToken: string };

/** Gives a current OAuth token, and never the one that Linear has just `refused`. */
type TokenSource = (refused?: string) => Promise<string>;

/** Sends operations and checks their answers. But for a refused token it never retries: the caller's next pass does. */
export class LinearApi {
  readonly #apiUrl: string;
  readonly #credentials: { apiKey: string } | TokenSource;
  readonly #clock: Clock;
  #pause: { until: number; cause: Error } | undefined;
  #viewerId: string | undefined;

  constructor(given: { apiUrl: string; credentials: { apiKey: string } | TokenSource; clock: Clock }) {
    this.#apiUrl = given.apiUrl;
    this.#credentials = given.credentials;
    this.#clock = given.clock;
    try {
      const credentials = "apiKey" in given.credentials ? given.credentials : { accessToken: "to come" };
      new LinearClient({ ...credentials, apiUrl: given.apiUrl });
    } catch (error) {
      throw new UserError(`Linear's API key or URL cannot be used. ${messageOf(error)}`);
    }
  }

  async send<Reply>({ query, reply }: Operation<Reply>, variables: Variables = {}): Promise<Reply> {
    if (this.#pause && this.#clock.now() < this.#pause.until) throw this.#pause.cause;
    const data = await this.#authenticated((credentials) => this.#request(credentials, { query, variables }));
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

  /** The app's user, or the owner of the API key: the author of all that Legion writes. */
  async viewerId(): Promise<string> {
    this.#viewerId ??= (await this.send(operations.viewer)).viewer.id;
    return this.#viewerId;
  }

  /** One of the workspace's uploads. The caller checks the host, which is sent Legion's credential. */
  async download(url: URL, maxBytes: number): Promise<Buffer | undefined> {
    const source = this.#credentials;
    return fetchUpload(url, {
      maxBytes,
      authorization: "apiKey" in source ? source.apiKey : `Bearer ${await source()}`,
    });
  }

  async #authenticated(request: (credentials: Credentials) => Promise<unknown>): Promise<unknown> {
    const source = this.#credentials;
    if ("apiKey" in source) return request(source);
    let accessToken: string | undefined;
    for (let attempt = 0; attempt < 2; attempt++) {
      accessToken = await source(accessToken);
      try {
        return await request({ accessToken });
      } catch (error) {
        if (!(error instanceof Lockout)) throw error;
      }
    }
    // Without a pause, every request would spend a refresh token.
    const cause = new Lockout(
      "Linear refuses a token that it has just issued.",
      "If this lasts, remove Legion from the workspace, and install it again by the link in the App's log.",
    );
    this.#pause = { until: this.#clock.now() + TIMEOUT, cause };
    throw cause;
  }

  async #request(credentials: Credentials, { query, variables }: { query: string; variables: Variables }) {
    if (/^\s*mutation\b/.test(query)) await passFence();
    // The SDK takes a signal only for a whole client, so each request has a client of its own.
    const signal = AbortSignal.timeout(TIMEOUT);
    const { client } = new LinearClient({ ...credentials, apiUrl: this.#apiUrl, signal });
    try {
      return (await client.rawRequest(query, variables)).data;
    } catch (error) {
      const now = this.#clock.now();
      const cause = explainFailure(error, now);
      if (cause instanceof TrackerLimited) this.#pause = { until: cause.until, cause };
      // A Linear that hangs would otherwise cost every visit a whole timeout.
      else if (signal.aborted) this.#pause = { until: now + 2 * TIMEOUT, cause };
      throw cause;
    }
  }
}
