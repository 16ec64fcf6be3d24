import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { Secrets } from "../../action/secrets.ts";
import { serveTools } from "../../action/tools/server.ts";
import { openAgent } from "../support/agent-session.ts";
import { handsBack, pathWithAgents, startMockModel, TOOLS } from "../support/mock-model.ts";

test("OpenCode asks its model only once a slow server's tools are there, and does not wait for a dead one", async () => {
  vi.stubEnv("PATH", pathWithAgents());
  onTestFinished(() => void vi.unstubAllEnvs());
  const { url, requests } = await startMockModel([TOOLS.opencode.legion("motto", {}), handsBack({})], {
    inOrder: true,
  });
  const { take, signal } = await openAgent({ agent: { name: "one", cli: "opencode", model: "qwen3", base_url: url } });
  const motto = { name: "motto", description: "A motto.", input: z.object({}), call: async () => "Keep it short." };
  const { command, args, ...server } = await serveTools({ tools: [motto], secrets: new Secrets(), signal });
  const servers = [
    { ...server, command: "sh", args: ["-c", 'sleep 3; exec "$@"', "sh", command, ...args] },
    { name: "dead", command: "false", args: [] },
  ];
  await take("Greet.", { servers, signal: AbortSignal.any([signal, AbortSignal.timeout(55_000)]) });
  expect(requests[1].text).toContain("Keep it short.");
});
