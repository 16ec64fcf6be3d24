import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { prepareAgent } from "../../action/agents/prepare.ts";

export const REAL_KEY = "dummy-gateway-key-0123456789";

/** Opens an agent's session on a new workspace that holds `files`. `take` runs one turn and gives its events. */
export async function openAgent({
  agent,
  explorer,
  providersAt,
  inputs,
  files = {},
  name = "workspace",
  prepare = prepareAgent,
}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "legion-agent-")));
  const workspace = join(root, name);
  for (const [path, content] of Object.entries({ "README.md": "Hello\n", ...files })) {
    mkdirSync(dirname(join(workspace, path)), { recursive: true });
    writeFileSync(join(workspace, path), content);
  }
  const env = { PATH: process.env.PATH };
  const inWorkspace = async (args) => execFileSync("git", args, { cwd: workspace, env });
  await inWorkspace(["init", "-qb", "main"]);
  await inWorkspace(["add", "--all"]);

  // A provider has a key only when a mock stands in for it.
  const forProviders = (value) => (providersAt ? { anthropic: value, openai: value, google: value } : {});
  const over = new AbortController();
  const { signal } = over;
  const session = await prepare({
    ...{ agent, explorer, signal, prices: {}, folder: join(root, "session") },
    inputs: {
      keys: { gateway: REAL_KEY, ...forProviders(REAL_KEY) },
      addresses: forProviders(providersAt),
      temp: root,
      ...inputs,
    },
    repository: { workspace, inWorkspace },
    log: { line: (text) => text, mask() {} },
  });
  onTestFinished(async () => {
    over.abort();
    await session.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  });

  async function take(prompt, { role = "implementer", onEvent, ...given } = {}) {
    const edits = role === "implementer";
    const turn = { assignment: { role }, abilities: { shell: edits, edit: edits }, readable: [], servers: [] };
    const events = [];
    for await (const event of session.turn({
      ...turn,
      prompt,
      workspace,
      env,
      signal,
      permit: async () => {},
      ...given,
    })) {
      events.push(event);
      onEvent?.(event);
    }
    return events;
  }
  return { session, take, root, workspace, signal };
}
