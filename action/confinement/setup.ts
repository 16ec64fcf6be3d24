import { createHash } from "node:crypto";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { RunFailure } from "../failure.ts";
import { runLasting } from "../process/lasting.ts";
import { scoped } from "../process/signals.ts";
import { runProcess } from "../process/spawn.ts";
import type { Assignment } from "../protocol/assignment.ts";
import type { Sources } from "../protocol/confinement.ts";
import type { Command } from "../run/scope.ts";
import { forgetExports, needsRoot, runSetup, type SetupOptions, type SetupOutcome, type Start } from "../run/setup.ts";
import { checkOut, type Repository } from "../workspace/checkout.ts";
import { hasCommitsBeyond } from "../workspace/history.ts";
import type { Confinement } from "./confinement.ts";
import { forgetLogins } from "./home.ts";
import { refusalOf } from "./hosts.ts";
import { listeningPorts } from "./network.ts";
import { configuredSources } from "./sources.ts";

/** Such a command changes the machine, so it runs outside, and therefore only ever on the default branch's files. */
export const needsMachine = ({ run }: Command) =>
  needsRoot(run) || /(?:^|[;&|(\n])\s*(?:docker(?:-compose)?|rustup|corepack enable)(?:\s|$)/.test(run);

const digestOf = ({ run, directory = "." }: Command) =>
  createHash("sha256").update(`${directory}\0${run}`).digest("hex").slice(0, 16);

/** What must run on the default branch before a branch is set up: all up to the last that is outside or unknown. */
export function toRehearse(commands: Command[], known: Sources): Command[] {
  return commands.slice(0, commands.findLastIndex((one) => needsMachine(one) || !known[digestOf(one)]) + 1);
}

interface Options extends SetupOptions {
  assignment: Pick<Assignment, "setup" | "env" | "confinement">;
  confinement: Confinement;
  repository: Repository;
}

/** Runs set-up under confinement. Only the default branch's files ever get the open network, or the machine. */
export async function runConfinedSetup(given: Options): Promise<SetupOutcome> {
  const { confinement, repository, assignment, commands, log } = given;
  const known = assignment.confinement?.sources ?? {};
  const { egress } = confinement;
  const { setup } = assignment;
  if (!setup) return { exported: {} };
  const options = { ...given, assignment: { setup, env: { ...confinement.environment, ...assignment.env } } };
  let configured: Promise<string[]> | undefined;
  egress.configured = () => {
    configured ??= configuredSources(repository, { ...assignment.env, ...setup.env }).catch(() => {
      // The run that asked has ended. The job's next one asks again.
      configured = undefined;
      return [];
    });
    return configured;
  };
  egress.allow(Object.values(known).flat());

  let outcome: SetupOutcome;
  if (commands.length > 0 && (await hasCommitsBeyond(repository, repository.trusted))) {
    await rehearse({ ...options, commands: toRehearse(commands, known) });
    const inside = commands.filter((command) => !needsMachine(command));
    outcome = await runSetup({ ...options, commands: inside, start: (_, launch) => runLasting(launch, log) });
  } else outcome = await runSetup({ ...options, start: trusting(options) });

  const secrets = setup.secrets.flatMap((name) => given.setupSecrets.get(name) ?? []);
  await forgetLogins(confinement.environment.HOME ?? "", secrets);
  await forgetExports(given.folder);
  const { exported, broken } = outcome;
  if (broken && egress.blocked.size > 0)
    broken.failure = new RunFailure("setup", `${refusalOf([...egress.blocked])}\n\n${broken.failure.message}`);
  return { exported: { ...options.assignment.env, ...exported }, broken };
}

/** Starts the default branch's own commands: each may reach any host, and those that it does reach are learnt. */
function trusting({ confinement, log, signal }: Options): Start {
  const { egress, sources } = confinement;
  return async function* (command, launch) {
    if (needsMachine(command)) {
      log.line("This command needs the machine, so it runs unconfined, on the default branch's files.");
      const before = listeningPorts();
      yield* runProcess({ ...launch, signal });
      for (const port of listeningPorts().filter((one) => !before.includes(one)))
        if (await confinement.openPort(port)) log.line(`The service on port ${port} is open to the confinement.`);
      return;
    }
    const reached = new Set<string>();
    egress.learning = reached;
    try {
      for await (const event of runLasting(launch, log)) {
        if (event.type === "exit" && event.ok) sources[digestOf(command)] = [...reached];
        yield event;
      }
    } finally {
      egress.learning = undefined;
      egress.allow(reached);
    }
  };
}

/** Runs commands in a checkout of the default branch that nothing else will see. Only outside services outlast it. */
async function rehearse(options: Options): Promise<void> {
  const { confinement, repository, commands, log, signal } = options;
  if (commands.length === 0) return;
  log.line("Set-up runs on the default branch first, for what the branch's own files may not decide.");
  const folder = await mkdtemp(join(repository.scratch, "default-branch-"));
  const workspace = join(folder, "workspace");
  const commits = { sha: repository.trusted, trusted: repository.trusted };
  const repositoryUrl = join(repository.scratch, "repository");
  await checkOut({ repositoryUrl, githubToken: "", commits, links: true, workspace, folder, signal });
  // What an outside command exports must reach the branch. Other exports would only point at this checkout.
  const place = commands.some(needsMachine) ? {} : { folder: await mkdtemp(join(options.folder, "rehearsal-")) };
  confinement.workspace = workspace;
  try {
    const start = trusting(options);
    const { broken } = await scoped(signal, (scope) =>
      runSetup({ ...options, ...place, workspace, start, signal: scope.signal }),
    );
    // The branch may be what mends set-up, but it cannot make up for a command that it is not allowed to run.
    if (broken?.unfinished.some(needsMachine)) throw broken.failure;
  } finally {
    confinement.workspace = repository.workspace;
    if (place.folder) await forgetExports(place.folder);
  }
}
