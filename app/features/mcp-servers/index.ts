import { z } from "zod";
import { ROLES } from "../../../action/protocol/results.ts";
import { SECRET_NAME, TeamServer } from "../../../action/protocol/team-servers.ts";
import type { ValuesOf } from "../../engine/config.ts";
import type { Feature } from "../../runtime/feature.ts";

const Server = z
  .strictObject({ ...TeamServer.shape, roles: z.array(z.enum(ROLES).exclude(["prover", "oracle"])).min(1) })
  .superRefine(({ url, run, headers, env }, context) => {
    const problem = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
    if (!url === !run)
      problem("roles", "Give either `url`, the server's address, or `run`, the command that starts it.");
    if (headers && run) problem("headers", "`headers` is for a server with a `url`. Give this one `env`.");
    if (env && url) problem("env", "`env` is for a server with `run`. Give this one `headers`.");
  });

const Name = z.string().regex(/^[a-z][a-z0-9-]{0,19}$/, "must be up to 20 small letters, digits and dashes");

const KEYS = { mcp_servers: z.record(Name, Server).default({}) };

declare module "../../engine/config.ts" {
  interface Config extends ValuesOf<typeof KEYS> {}
}

/** Gives each role the team's own MCP servers. The App knows their secrets only by name. */
export const mcpServers: Feature = {
  name: "mcp-servers",
  config: KEYS,

  secretsIn({ mcp_servers }) {
    const values = JSON.stringify(Object.values(mcp_servers).map(({ url, headers, env }) => [url, headers, env]));
    return [...new Set(Array.from(values.matchAll(SECRET_NAME), ([, name = ""]) => name))];
  },

  async beforeAssign({ defaultBranches }, { api, run }) {
    const loaded = await defaultBranches.config(api, run.trustedSha);
    const servers = Object.entries(loaded.ok ? loaded.config.mcp_servers : {})
      .filter(([, { roles }]) => roles.some((role) => role === run.request.role))
      .map(([name, server]) => [name, TeamServer.parse(server)]);
    return servers.length > 0 ? { mcp_servers: Object.fromEntries(servers) } : {};
  },
};
