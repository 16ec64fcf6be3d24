import { parseJson } from "../failure.ts";
import type { Agent } from "../protocol/assignment.ts";
import { providerOf } from "../protocol/providers.ts";
import type { AgentContext, AgentEvent } from "./agent.ts";

// What the adapters of model CLIs have in common.

/** An agent with no tool that writes can still do this. */
export const HAND_BACK_IN_MESSAGE = "End your last message with your result: one JSON object in a `json` code block.";

/** The model as its upstream knows it. Only OpenCode's names start with the vendor. */
export function upstreamModel({ cli, model, base_url, provider }: Agent): string | undefined {
  return cli === "opencode" && !base_url && !provider ? model?.slice(model.indexOf("/") + 1) : model;
}

/** A session has one upstream, so a sub-agent can use only a model that is served there. */
export function explorerModel({ agent, explorer }: Pick<AgentContext, "agent" | "explorer">): string | undefined {
  const served = explorer && providerOf(explorer) === providerOf(agent) && explorer.base_url === agent.base_url;
  return served ? upstreamModel(explorer) : undefined;
}

/** Each try may read the message to its end. */
const MOST_TRIES = 200;

/** The last `json` block. A remark may follow it, but a second attempt that was cut short may not. */
function finalBlock(text: string): string | undefined {
  const lines = text.split(/\r?\n/);
  let opened: number | undefined;
  let last: { from: number; to: number } | undefined;
  for (const [index, line] of lines.entries()) {
    if (opened === undefined) {
      if (/^ *`{3,}json\s*$/i.test(line)) opened = index;
    } else if (/^ *`{3,} *$/.test(line)) {
      last = { from: opened + 1, to: index };
      opened = undefined;
    }
  }
  if (!last || lines.slice(last.to).some((line) => line.includes("{"))) return undefined;
  return lines.slice(last.from, last.to).join("\n");
}

function endings(text: string): string[] {
  const unfenced = text.replace(/(?<!`)`{3,}$/, "");
  const starts = Array.from(unfenced.matchAll(/^\{/gm), ({ index }) => index);
  return starts.slice(-MOST_TRIES).map((index) => unfenced.slice(index));
}

/** Takes the JSON object that a message ends with. One that is only quoted on the way there does not count. */
export function resultIn(message: string): AgentEvent {
  const text = message.trim();
  const block = finalBlock(text);
  for (const candidate of block === undefined ? endings(text) : [block]) {
    const value = parseJson(candidate);
    if (value !== undefined) return { type: "result", value };
  }
  return { type: "error", kind: "result", message: "The agent's last message does not end with a JSON result." };
}
