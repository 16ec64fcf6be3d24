import type { Config } from "../../config/schema.ts";
import type { Effect, EffectKind } from "../../pipeline/effects.ts";
import type { Fact } from "../../pipeline/ledger.ts";
import type { Snapshot } from "../../pipeline/snapshot.ts";
import type { Pass } from "../pass.ts";

/** What the decision that asked for an effect was made on. */
export interface Basis {
  snapshot: Snapshot;
  config: Config;
}

export interface Handler<Kind extends EffectKind> {
  /** Returns what to record under the effect's key, or nothing if the effect may be asked for again. */
  send(pass: Pass, effect: Effect<Kind>, basis: Basis): Promise<Fact | undefined>;
  /** For what must not happen twice: looks for an earlier `send` whose answer was lost. */
  find?(pass: Pass, effect: Effect<Kind>): Promise<Fact | undefined>;
  /** It changes the branch or the pull request, which must then be read again. */
  movesBranch?: boolean;
}

export type Handlers<Kinds extends EffectKind> = { [Kind in Kinds]: Handler<Kind> };
