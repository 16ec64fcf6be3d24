import { hkdfSync } from "node:crypto";
import { EncryptJWT, jwtDecrypt } from "jose";
import { z } from "zod";
import { HOUR, MINUTE } from "../../../clock.ts";
import { TrackerDown, unlessOutage } from "../../tracker.ts";
import { Lockout } from "../lockout.ts";
import { type Application, type Grant, requestGrant } from "./grant.ts";

/** Early enough that an outage at that moment leaves a token to work with. */
const RENEW_BEFORE_MS = 2 * HOUR;
/** Longer than a request may take, and far shorter than the half hour in which Linear repeats a lost answer. */
const TURN_MS = MINUTE;
const ROW = "workspace";
const REVOKED = "Linear has revoked Legion's access: an admin removed it, or its tokens could not be renewed in time.";
const INSTALL = "Have a workspace admin open the link in the App's log.";

const Pair = z.object({ access: z.string(), refresh: z.string() });
type Stored = Grant & { sealed: string };

/**
 * The installation's tokens, encrypted in the store. A refresh token is spent by one process at a time, and stays in
 * the store until its successor is there. So after a crash the same request is made again, and Linear repeats its answer.
 */
export class Tokens {
  readonly #application: Application;
  readonly #key: Uint8Array;
  #refreshing: Promise<string> | undefined;

  constructor(application: Application) {
    this.#application = application;
    this.#key = new Uint8Array(hkdfSync("sha256", application.oauth.encryptionKey, "", "legion linear tokens", 32));
  }

  /** An access token, other than one that Linear has `refused`. */
  async current(refused?: string): Promise<string> {
    const stored = await this.load();
    if (!stored) throw await this.whyNone();
    const left = stored.access === refused ? 0 : stored.expiresAt - this.#application.clock.now();
    if (left > RENEW_BEFORE_MS) return stored.access;
    this.#refreshing ??= this.#refresh(stored).finally(() => {
      this.#refreshing = undefined;
    });
    return left > 0 ? ((await this.#refreshing.catch(unlessOutage)) ?? stored.access) : this.#refreshing;
  }

  /** Undefined when there are none, or they were encrypted with another key. */
  async load(): Promise<Stored | undefined> {
    const row = await this.#row();
    if (!row?.tokens) return undefined;
    const pair = Pair.safeParse((await jwtDecrypt(row.tokens, this.#key).catch(() => undefined))?.payload).data;
    return pair && { ...pair, expiresAt: row.expires_at, sealed: row.tokens };
  }

  /** For when `load` finds none. */
  async whyNone(): Promise<Lockout> {
    const row = await this.#row();
    if (!row) return new Lockout("Legion is not installed in a Linear workspace.", INSTALL);
    if (!row.tokens) return new Lockout(REVOKED, INSTALL);
    return new Lockout(
      "Legion cannot decrypt its tokens for Linear.",
      "Restore LINEAR_ENCRYPTION_KEY, or LINEAR_CLIENT_SECRET if you set no such key. Or install Legion anew, by the link in the App's log.",
    );
  }

  /** The workspace that installed Legion, even if it has removed it since. */
  async organizationId(): Promise<string | undefined> {
    return (await this.#row())?.organization_id;
  }

  async install(organization_id: string, grant: Grant): Promise<void> {
    const columns = { organization_id, ...(await this.#columns(grant)) };
    await this.#application.db
      .insertInto("linear_installation")
      .values({ id: ROW, ...columns })
      .onConflict((conflict) => conflict.column("id").doUpdateSet(columns))
      .execute();
  }

  async #refresh({ sealed, refresh }: Stored): Promise<string> {
    const { db, clock } = this.#application;
    const unchanged = db.updateTable("linear_installation").where("tokens", "=", sealed);
    const turn = unchanged
      .set({ refreshing_until: clock.now() + TURN_MS })
      .where("refreshing_until", "<=", clock.now());
    if ((await turn.executeTakeFirstOrThrow()).numUpdatedRows === 0n) {
      const renewed = await this.load();
      if (renewed && renewed.sealed !== sealed) return renewed.access;
      throw new TrackerDown("Linear's token is being renewed, or a renewal has just failed.");
    }
    const form = { grant_type: "refresh_token", refresh_token: refresh };
    const grant = await requestGrant(this.#application, form).catch(async (error) => {
      // A refusal spent nothing. After any other failure the turn runs out, as the request may still be on its way.
      if (error instanceof Lockout) await unchanged.set({ refreshing_until: 0 }).execute();
      throw error;
    });
    await unchanged.set(grant ? await this.#columns(grant) : { tokens: null }).execute();
    if (!grant) throw new Lockout(REVOKED, INSTALL);
    return grant.access;
  }

  async #columns({ access, refresh, expiresAt }: Grant) {
    const jwt = new EncryptJWT({ access, refresh }).setProtectedHeader({ alg: "dir", enc: "A256GCM" });
    return { tokens: await jwt.encrypt(this.#key), expires_at: Math.floor(expiresAt), refreshing_until: 0 };
  }

  #row() {
    return this.#application.db.selectFrom("linear_installation").selectAll().where("id", "=", ROW).executeTakeFirst();
  }
}
