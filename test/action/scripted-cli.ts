import { execFileSync } from "node:child_process";
import { driver as claude } from "../../action/agents/claude.ts";
import { openSession } from "../../action/agents/cli-session.ts";
import { openAgent } from "../support/agent-session.ts";

/** A CLI that is a Node script, and prints its events as they are. */
export function openScripted(script) {
  const version = execFileSync("node", ["--version"], { encoding: "utf8" }).trim().slice(1);
  const driver = {
    ...claude,
    cli: { package: "node", program: "node", version },
    reader: () => (event) => [event],
    invoke: ({ proxy }) => ({ args: ["-e", script], env: { URL: proxy.url, KEY: proxy.dummyKey } }),
  };
  // No request is ever permitted, so nothing is sent to this address.
  const agent = { name: "scripted", cli: "claude", base_url: "http://model.invalid" };
  return openAgent({ agent, prepare: (context) => openSession(driver, context) });
}
