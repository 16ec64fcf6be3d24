import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gitIn } from "../../../../action/codebase/git.ts";
import { inheritedEnvironment, packageStores } from "../../../../action/environment.ts";
import { prove } from "../../../../action/proof/prove.ts";
import type { Proof, ProofBrief } from "../../../../action/protocol/proof.ts";
import { spelledOut } from "../../../../action/run/scope.ts";
import { needsRoot, runSetup } from "../../../../action/run/setup.ts";
import { git } from "../../../../action/workspace/git.ts";
import type { Config } from "../../../engine/config.ts";
import { UserError } from "../../../errors.ts";
import type { Terminal } from "../../../runtime/cli-command.ts";
import type { Commits } from "./local-config.ts";

/** How this machine finds its compilers and packages. The change's tests see nothing else of the environment. */
const TOOL_SETTINGS =
  /^(GO(PATH|PROXY|PRIVATE|FLAGS|CACHE|MODCACHE|SUMDB|TOOLCHAIN)|CGO_ENABLED|CARGO_NET_OFFLINE|RUSTUP_TOOLCHAIN|MAVEN_(OPTS|ARGS)|GRADLE_USER_HOME|PYENV_\w+|(PIP|UV)_(INDEX_URL|NO_INDEX|OFFLINE|CERT)|npm_config_(registry|offline)|XDG_CACHE_HOME)$/;

/** Does a worker's part in a temporary clone, so that the repository's own files never change. */
export async function proveInCopy(
  { repository, base, head, config, brief }: Commits & { config: Config; brief: ProofBrief },
  terminal: Terminal,
): Promise<Proof> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "legion-verify-")));
  const workspace = join(folder, "workspace");
  const ended = new AbortController();
  const signal = AbortSignal.any([terminal.signal, ended.signal]);
  const run = (args: string[], stdin?: string) =>
    git(args, { cwd: workspace, gitDir: join(workspace, ".git"), stdin, signal });
  const log = {
    line: (text: string) => text,
    drained: async () => {},
    group<T>(title: string, work: () => Promise<T>) {
      terminal.progress(title);
      return work();
    },
  };
  try {
    await gitIn(folder)(["clone", "--quiet", "--shared", "--no-checkout", "--", repository.top, workspace]);
    await run(["checkout", "--quiet", "--detach", head]);
    const all = config.setup.map(spelledOut);
    const commands = all.filter((command) => !needsRoot(command.run));
    if (commands.length < all.length) terminal.warn("Set-up commands that need root are left out.");
    const machine = { ...packageStores(), ...inheritedEnvironment(TOOL_SETTINGS), ...config.env };
    const assignment = { setup: { commands, env: config.setup_env, secrets: [] }, env: machine };
    const { exported, broken } = await runSetup({
      assignment,
      commands,
      setupSecrets: new Map(),
      onBranch: true,
      workspace,
      folder,
      log,
      signal,
    });
    if (broken) terminal.warn(`${broken.failure.message}\nThe tests are tried with what this machine has.`);
    const checkout = { sha: head, base, workspace, inWorkspace: run, inHistory: run };
    return await prove({
      assignment: { brief },
      repository: checkout,
      workspace,
      env: { ...machine, ...exported },
      log,
      signal,
    });
  } catch (error) {
    throw terminal.signal.aborted ? new UserError("Interrupted.") : error;
  } finally {
    ended.abort();
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
