import type { Delivery, Fault } from "../github/handle.ts";
import type { UpdateInput } from "./issue-changes.ts";

export type { Delivery, Fault };

export interface LinearRequest {
  /** The name of the token that was sent, such as `app`. */
  caller: string;
  /** The operation's name, when it has one. */
  operation: string | undefined;
  mutation: boolean;
  query: string;
  variables: Record<string, unknown>;
}

export interface LinearExchange extends LinearRequest {
  status: number;
  reply: unknown;
}

export interface SandboxUser {
  id: string;
  email: string;
  name: string;
}

export interface SandboxLinear {
  /** Ends in `/graphql`. */
  apiUrl: string;
  webhookSecret: string;
  /** API keys, sent with no `Bearer`. Legion acts as `app`. */
  tokens: { app: string; member: string; outsider: string };
  /** Both belong to the workspace. Stories list only `member` as an approver. */
  users: { member: SandboxUser; outsider: SandboxUser };
  team: { id: string; key: "ENG" };
  /** An OAuth application. Following its authorise URL installs it. */
  oauth: { clientId: string; clientSecret: string; authorizeUrl: string };
  /** Its user, whom a ticket can be delegated to once it is installed. */
  agent: SandboxUser;
  /** An agent that takes delegations, and does nothing. */
  otherAgent: SandboxUser;
  /** Removes Legion's application from the workspace, as an admin can. */
  revokeApp(): void;
  /** Changes a ticket as a triage rule does. Linear's history may leave out a ticket's first minutes: `unrecorded`. */
  applyTriageRule(issueId: string, change: UpdateInput, options?: { unrecorded?: boolean }): void;
  /** Uploads a file as the editor does, and gives the address to put in a text. It opens only with an API token. */
  attach(bytes: Buffer): string;
  /** Adds to the workspace's guidance for agents. */
  addGuidance(text: string): void;
  deliverTo(webhookUrl: string): void;

  /** Each of these returns a function that undoes it. */
  onExchange(listener: (exchange: LinearExchange) => void): () => void;
  /** The hook runs, and is awaited, before each authenticated request that parses. */
  intercept(hook: (request: LinearRequest) => Fault | undefined | Promise<Fault | undefined>): () => void;
  /** A delivery that the filter refuses is listed in `deliveries` but not sent. */
  filterDeliveries(filter: (delivery: Delivery) => boolean): () => void;
  deliveries: Delivery[];
  /** Sends it again, with a fresh timestamp and signature. */
  redeliver(delivery: Delivery): Promise<void>;
  /** Webhooks that are being delivered. */
  activity(): { deliveries: number };
  stop(): Promise<void>;
}
