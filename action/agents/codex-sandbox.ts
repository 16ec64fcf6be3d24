import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { inheritedEnvironment } from "../environment.ts";
import { RunFailure } from "../failure.ts";
import { Tail } from "../log.ts";
import { confine } from "../process/confine.ts";
import { runProcess } from "../process/spawn.ts";
import type { AgentContext, Turn } from "./agent.ts";
import { findOrInstall, type PinnedCli } from "./install.ts";

const REMEDY =
  "The sandbox needs user namespaces. On Ubuntu, set `kernel.apparmor_restrict_unprivileged_userns=0` on the runner; " +
  "in a container, allow them. Or give this role to an agent with another `cli`.";

/**
 * Throws unless a command in Codex's sandbox can read the workspace. Codex itself would not say: where its sandbox
 * cannot start, every command fails and the turn still ends well.
 */
export async function requireSandbox(
  cli: PinnedCli,
  context: AgentContext,
  { workspace, signal }: Turn,
): Promise<void> {
  // Away from the workspace, whose Codex config must not be loaded.
  const home = join(context.folder, "sandbox-check");
  await mkdir(join(home, "tmp"), { recursive: true });
  const command = await findOrInstall(cli, context);
  const env = { ...inheritedEnvironment(), HOME: home, TMPDIR: join(home, "tmp") };
  const launch = await confine({ command, args: ["sandbox", "--", "/bin/ls", workspace], env }, context.log);
  const tail = new Tail();
  for await (const event of runProcess({ ...launch, cwd: home, signal })) {
    if (event.type === "stderr") tail.add(event.line);
    if (event.type !== "exit" || event.ok) continue;
    signal.throwIfAborted();
    const cause = `The agent ${context.agent.name} could read no file, because Codex's sandbox does not start on this runner.`;
    throw new RunFailure("setup", tail.after(`${cause} ${REMEDY}`));
  }
}
