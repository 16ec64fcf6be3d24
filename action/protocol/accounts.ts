import { z } from "zod";
import type { Provider } from "./providers.ts";

// The config's `providers` key: where a team's account with each provider is, and who the job is there. None is secret.

const Id = z.string().trim().min(1);
const Address = z.url({ protocol: /^https?$/ }).optional();
/** It becomes part of a host's name or of a path. */
const name = (example: string) => z.string().regex(/^[A-Za-z0-9][\w.:-]*$/, `must be a name such as ${example}`);
const label = (example: string) => z.string().regex(/^[A-Za-z0-9][A-Za-z0-9-]*$/, `must be a name such as ${example}`);

const Microsoft = z.object({
  resource: label("acme-ai"),
  tenant_id: name("acme.onmicrosoft.com").optional(),
  client_id: Id.optional(),
  base_url: Address,
  token_url: Address,
});

export const ACCOUNTS = {
  anthropic: z.object({
    organization_id: Id,
    federation_rule_id: Id,
    service_account_id: Id.optional(),
    workspace_id: Id.optional(),
  }),
  openai: z.object({ identity_provider_id: Id, service_account_id: Id, audience: Id, token_url: Address }),
  bedrock: z.object({
    region: label("us-east-1"),
    role: z
      .string()
      .regex(
        /^arn:aws[\w-]*:iam::\d{12}:role\/\S+$/,
        "must be a role's ARN, such as arn:aws:iam::123456789012:role/legion",
      )
      .optional(),
    base_url: Address,
    token_url: Address,
  }),
  vertex: z.object({
    project: name("acme-prod"),
    region: label("us-east5").default("global"),
    workload_identity_provider: z
      .string()
      .regex(
        /^projects\/\d+\/locations\/global\/workloadIdentityPools\/[\w-]+\/providers\/[\w-]+$/,
        "must be like projects/123456/locations/global/workloadIdentityPools/github/providers/legion",
      )
      .optional(),
    service_account: z.email().optional(),
    base_url: Address,
    token_url: Address,
    impersonation_url: Address,
  }),
  foundry: Microsoft,
  azure: Microsoft,
};

export const Accounts = z.object(ACCOUNTS).partial();
export type Accounts = z.infer<typeof Accounts>;

/** The providers that take the job's OIDC token in place of a key. */
export function federated({ anthropic, openai, bedrock, vertex, foundry, azure }: Accounts = {}): Provider[] {
  const identities: [Provider, unknown][] = [
    ["anthropic", anthropic],
    ["openai", openai],
    ["bedrock", bedrock?.role],
    ["vertex", vertex?.workload_identity_provider],
    ["foundry", foundry?.client_id],
    ["azure", azure?.client_id],
  ];
  return identities.flatMap(([provider, identity]) => (identity ? [provider] : []));
}
