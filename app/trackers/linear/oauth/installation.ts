import { randomBytes } from "node:crypto";
import { z } from "zod";
import { HOUR } from "../../../clock.ts";
import { digest } from "../../../digest.ts";
import { UserError } from "../../../errors.ts";
import { unlessOutage } from "../../tracker.ts";
import { LinearApi } from "../api.ts";
import { operations } from "../operations.ts";
import type { Installation } from "../workspace.ts";
import { type Application, requestGrant } from "./grant.ts";
import type { Tokens } from "./tokens.ts";

const SCOPES = "read,write,app:assignable,app:mentionable";
const STATE_PREFIX = "linear-install:";
const STATE_MS = HOUR;

const Begun = z.object({ redirectUri: z.string(), until: z.number() });

export function installationOf(given: Application & { tokens: Tokens; api: LinearApi }): Installation {
  const { oauth, apiUrl, clock, db, tokens, api } = given;
  const states = db.deleteFrom("meta").where("key", "like", `${STATE_PREFIX}%`);

  return {
    isInstalled: async () => (await tokens.load()) !== undefined,
    lockout: async () => ((await tokens.load()) ? undefined : tokens.whyNone()),

    async begin(redirectUri) {
      const state = randomBytes(32).toString("base64url");
      const value = JSON.stringify({ redirectUri, until: clock.now() + STATE_MS });
      await db
        .insertInto("meta")
        .values({ key: STATE_PREFIX + digest(state), value })
        .execute();
      const query = { client_id: oauth.clientId, redirect_uri: redirectUri, response_type: "code", scope: SCOPES };
      return `${oauth.authorizeUrl}?${new URLSearchParams({ ...query, actor: "app", state })}`;
    },

    async complete({ code, state }) {
      const row = await states
        .where("key", "=", STATE_PREFIX + digest(state))
        .returning("value")
        .executeTakeFirst();
      const begun = row && Begun.parse(JSON.parse(row.value));
      if (!begun || begun.until < clock.now()) {
        throw new UserError(
          "This link to install Legion has been used or has expired. Ask its operator for a new one.",
        );
      }
      const grant = await requestGrant(given, {
        grant_type: "authorization_code",
        code,
        redirect_uri: begun.redirectUri,
      });
      if (!grant) throw new UserError("Linear did not accept its own code. Begin the installation again.");

      const newcomer = new LinearApi({ apiUrl, clock, credentials: async () => grant.access });
      const { organization } = await newcomer.send(operations.organization);
      const bound = oauth.workspace ?? (await tokens.organizationId());
      if (bound && bound !== organization.id && bound.toLowerCase() !== organization.urlKey.toLowerCase()) {
        throw new UserError("This Legion serves another Linear workspace. Its operator can change LINEAR_WORKSPACE.");
      }
      await tokens.install(organization.id, grant);
      await states.execute();
      return { workspace: organization.name };
    },

    // The event may be older than a new installation. Any request tells, and drops tokens that cannot be renewed.
    async checkRevocation(organizationId) {
      if (organizationId === (await tokens.organizationId())) await api.send(operations.viewer).catch(unlessOutage);
    },
  };
}
