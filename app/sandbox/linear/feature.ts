import type { Store, User } from "./store.ts";
import type { Webhooks } from "./webhooks.ts";

export interface Context {
  store: Store;
  viewer: User;
  webhooks: Webhooks;
  /** A triage rule acts, set off by the viewer's ticket. */
  byRule?: boolean;
}

/** One part of the API. To add another, write one of these and list it in schema.ts. */
export interface Feature {
  /** May extend the types of other features. */
  sdl: string;
  /** By type, then field. Each states its own source and arguments, which GraphQL has checked against the SDL. */
  resolvers: Record<string, Record<string, (source: never, args: never, context: Context) => unknown>>;
}

/** GraphQL lets a caller leave out an optional input or send null for it. */
export type Optional<T> = { [K in keyof T]?: T[K] | null };

export const PAYLOAD_FIELDS = "success: Boolean! lastSyncId: Float!";

export function payload<T extends object>(store: Store, fields: T) {
  return { success: true, lastSyncId: Date.parse(store.timestamp()), ...fields };
}
