import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import type { Environment } from "../environment.ts";
import type { Log } from "../log.ts";
import { shellWord } from "./spawn.ts";

export interface Launch {
  command: string;
  args: string[];
  env: Environment;
}

type Wrapper = (launch: Launch) => Launch;

// Never from PATH, to which the repository's set-up may have added.
const system = (name: string) => ["/usr/bin", "/bin"].map((folder) => `${folder}/${name}`).find(existsSync) ?? "";

const OWN_PROCESSES = ["--pid", "--fork", "--kill-child", "--mount-proc"];
/** The first process of a namespace must reap orphans and ignores signals, so a shell takes that place. */
const UNDER_INIT = ["/bin/sh", "-c", '"$@"; exit $?', "sh"];

const bubblewrap: Wrapper = ({ command, args, env }) => ({
  command: system("bwrap"),
  args: [
    ...["--dev-bind", "/", "/", "--unshare-user", "--unshare-pid", "--proc", "/proc", "--die-with-parent"],
    ...["--", command, ...args],
  ],
  env,
});

const userNamespace: Wrapper = ({ command, args, env }) => ({
  command: system("unshare"),
  args: ["--map-current-user", ...OWN_PROCESSES, system("setpriv"), "--no-new-privs", ...UNDER_INIT, command, ...args],
  env,
});

/** For Ubuntu 24.04 and later, where only root may make namespaces. */
const throughSudo: Wrapper = ({ command, args, env }) => ({
  command: system("sudo"),
  args: [
    ...["--non-interactive", "--preserve-env", system("unshare"), ...OWN_PROCESSES, system("setpriv")],
    ...[`--reuid=${process.getuid?.()}`, `--regid=${process.getgid?.()}`, "--init-groups"],
    ...["--no-new-privs", "--inh-caps=-all", "--bounding-set=-all"],
    ...["/bin/sh", "-c", 'eval "/usr/bin/env -i $LEGION_ENVIRONMENT \\"\\$@\\""; exit $?', "sh", command, ...args],
  ],
  // sudo rewrites an environment and logs arguments, and root must not run with the repository's variables.
  env: {
    LEGION_ENVIRONMENT: Object.entries(env)
      .map(([name, value]) => shellWord(`${name}=${value}`))
      .join(" "),
  },
});

const WRAPPERS = [bubblewrap, userNamespace, throughSudo];

async function works(wrap: Wrapper): Promise<boolean> {
  const check = ["-q", "^NoNewPrivs:.1", "/proc/self/status"];
  const { command, args, env } = wrap({ command: system("grep"), args: check, env: {} });
  if (!command) return false;
  return promisify(execFile)(command, args, { env, cwd: "/", timeout: 10_000 }).then(
    () => true,
    () => false,
  );
}

async function probe(log: Pick<Log, "line">): Promise<Wrapper> {
  for (const wrap of process.platform === "linux" ? WRAPPERS : []) {
    if (await works(wrap)) return wrap;
  }
  log.line("This runner allows no process namespace, so an agent with a shell could read the action's keys.");
  return (launch) => launch;
}

let chosen: Promise<Wrapper> | undefined;

/**
 * Rewrites a command so that it can neither see nor signal the action's process, and gains nothing from sudo. Files and
 * the network stay as they are. Whatever the command leaves running ends with it.
 */
export async function confine<T extends Launch>(launch: T, log: Pick<Log, "line">): Promise<T> {
  chosen ??= probe(log);
  return { ...launch, ...(await chosen)(launch) };
}
