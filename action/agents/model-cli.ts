import { parseJson, RunFailure } from "../failure.ts";
import type { Assignment } from "../protocol/assignment.ts";
import { PROVIDER_KEYS, PROVIDERS, type Provider, providerOf } from "../protocol/providers.ts";
import type { AgentContext, AgentEvent } from "./agent.ts";

// What the adapters of model CLIs have in common.

/** An agent with no tool that writes can still do this. */
export const HAND_BACK_IN_MESSAGE = "End your last message with your result: one JSON object in a `json` code block.";

export interface Credentials {
  provider: Provider;
  key: string;
}

export function credentialsFor({ agent, inputs }: AgentContext): Credentials {
  const provider = providerOf(agent);
  if (!provider) {
    const known = PROVIDERS.filter((name) => name !== "gateway").map((name) => `${name}/`);
    const remedy = `Start its \`model\` with one of ${known.join(", ")}, or give it a \`base_url\`.`;
    throw new RunFailure("setup", `Legion cannot tell which key the agent ${agent.name} needs. ${remedy}`);
  }
  const key = inputs.keys[provider];
  if (key) return { provider, key };
  throw new RunFailure(
    "setup",
    `The agent ${agent.name} needs the secret ${PROVIDER_KEYS[provider]}, which this job does not have. ` +
      "Add it to the repository's Actions secrets, and check that .github/workflows/legion.yml passes it on.",
  );
}

export function keyRefused({ provider }: Credentials): AgentEvent {
  const message = `The provider refused the key in ${PROVIDER_KEYS[provider]}. Replace that Actions secret.`;
  return { type: "error", kind: "credentials", message };
}

/** Every agent may read and search. A shell is what would let it execute the repository's code. */
export function abilitiesOf({ role, writes, setup }: Assignment): { shell: boolean; edit: boolean } {
  if (role === "reviewer") return { shell: false, edit: false };
  return { shell: writes || setup !== undefined, edit: writes };
}

/** Takes the JSON object that a message ends with. One that is only quoted on the way there does not count. */
export function resultIn(message: string): AgentEvent {
  const text = message.trim();
  const lastBlock = Array.from(text.matchAll(/^ *`{3,}json\s*\n(.*?)\n *`{3,} *$/gims)).at(-1)?.[1];
  const unfenced = text.replace(/\s*`{3,}$/, "");
  const endings = Array.from(unfenced.matchAll(/^\{/gm), ({ index }) => unfenced.slice(index));
  // A remark may follow the block, but a second attempt that was cut short may not.
  const closed = lastBlock !== undefined && !text.slice(text.lastIndexOf(lastBlock) + lastBlock.length).includes("{");
  for (const candidate of closed ? [lastBlock] : endings) {
    const value = parseJson(candidate);
    if (value !== undefined) return { type: "result", value };
  }
  return { type: "error", kind: "result", message: "The agent's last message does not end with a JSON result." };
}
