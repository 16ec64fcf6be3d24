import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import type { Log } from "../log.ts";
import type { Launch } from "./confine.ts";
import { shellWord } from "./spawn.ts";

// For a config without `confinement`: a process namespace, by whatever means the runner allows.

export type Wrapper = (launch: Launch) => Launch;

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
const throughSudo =
  (preserve: string): Wrapper =>
  ({ command, args, env }) => ({
    command: system("sudo"),
    args: [
      ...["--non-interactive", preserve, system("unshare"), ...OWN_PROCESSES, system("setpriv")],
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

const WRAPPERS = [
  bubblewrap,
  userNamespace,
  // The original sudo logs a variable that is named, with the secrets in it. sudo-rs does not, and keeps only those.
  throughSudo("--preserve-env"),
  throughSudo("--preserve-env=LEGION_ENVIRONMENT"),
];

const SAMPLE = `it's "$here"\nand here`;
const SHOW = [
  'printf "%s|" "$SAMPLE" "$1" "$(/bin/cat)" "$(pwd -P)"',
  '/bin/grep -c "^NoNewPrivs:.1" /proc/self/status',
  `"$0" --map-current-user --mount /bin/true && echo nests`,
].join("; ");

/** A wrapper can end well and still have lost something, so a command shows all that it was given. */
async function tryOut(wrap: Wrapper): Promise<"nests" | "works" | "fails"> {
  const launch = { command: "/bin/sh", args: ["-c", `${SHOW}; exit 0`, system("unshare"), SAMPLE], env: { SAMPLE } };
  const { command, args, env } = wrap(launch);
  if (!command) return "fails";
  const running = promisify(execFile)(command, args, { env, cwd: "/dev", timeout: 10_000 });
  running.child.stdin?.on("error", () => undefined).end(SAMPLE);
  const { stdout } = await running.catch(() => ({ stdout: "" }));
  if (!stdout.startsWith([SAMPLE, SAMPLE, SAMPLE, "/dev", "1\n"].join("|"))) return "fails";
  return stdout.endsWith("nests\n") ? "nests" : "works";
}

/** Prefers one in which Codex and Chrome can make their own sandboxes. Ubuntu forbids that under bubblewrap. */
export async function chooseWrapper(wrappers: Wrapper[]): Promise<Wrapper | undefined> {
  let working: Wrapper | undefined;
  for (const wrap of wrappers) {
    const outcome = await tryOut(wrap);
    if (outcome === "nests") return wrap;
    if (outcome === "works") working ??= wrap;
  }
  return working;
}

export async function findWrapper(log: Pick<Log, "line">): Promise<Wrapper | undefined> {
  const wrap = await chooseWrapper(process.platform === "linux" ? WRAPPERS : []);
  if (!wrap)
    log.line("This runner allows no process namespace, so an agent with a shell could read the action's keys.");
  return wrap;
}
