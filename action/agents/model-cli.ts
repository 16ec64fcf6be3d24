import { parseJson, RunFailure } from "../failure.ts";
import type { Agent } from "../protocol/assignment.ts";
import { PROVIDER_KEYS, PROVIDERS, providerOf } from "../protocol/providers.ts";
import type { Upstream } from "../proxy/routes.ts";
import type { AgentContext, AgentEvent } from "./agent.ts";

// What the adapters of model CLIs have in common.

/** An agent with no tool that writes can still do this. */
export const HAND_BACK_IN_MESSAGE = "End your last message with your result: one JSON object in a `json` code block.";

export function upstreamFor({ agent, inputs }: AgentContext): Upstream {
  const provider = providerOf(agent);
  if (!provider) {
    const known = PROVIDERS.filter((name) => name !== "gateway").map((name) => `${name}/`);
    const remedy = `Start its \`model\` with one of ${known.join(", ")}, or give it a \`base_url\`.`;
    throw new RunFailure("setup", `Legion cannot tell which key the agent ${agent.name} needs. ${remedy}`);
  }
  const key = inputs.keys[provider];
  if (key) return { provider, key, baseUrl: agent.base_url };
  throw new RunFailure(
    "setup",
    `The agent ${agent.name} needs the secret ${PROVIDER_KEYS[provider]}, which this job does not have. ` +
      "Add it to the repository's Actions secrets, and check that .github/workflows/legion.yml passes it on." +
      (provider === "gateway" ? " For a server that takes no key, any text will do." : ""),
  );
}

/** The model as its upstream knows it. Only OpenCode's names start with the provider. */
export function upstreamModel({ cli, model, base_url }: Agent): string | undefined {
  return cli === "opencode" && !base_url ? model?.slice(model.indexOf("/") + 1) : model;
}

/** A session has one upstream, so a sub-agent can use only a model that is served there. */
export function explorerModel({ agent, explorer }: Pick<AgentContext, "agent" | "explorer">): string | undefined {
  const served = explorer && providerOf(explorer) === providerOf(agent) && explorer.base_url === agent.base_url;
  return served ? upstreamModel(explorer) : undefined;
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
