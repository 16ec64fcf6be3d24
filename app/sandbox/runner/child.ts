import { spawn } from "node:child_process";
import { MINUTE, SECOND } from "../../clock.ts";
import type { JobEnd } from "./runner.ts";

const LOG_HEAD = 64 * 1024;
const LOG_TAIL = 448 * 1024;
/** Long enough for the action to end its agent, which has a process group of its own. */
const GRACE = 5 * SECOND;

interface ChildOptions {
  program: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  signal: AbortSignal;
  timeoutMs: number;
}

/** Runs a program to its end, and leaves nothing in its process group behind. Never rejects. */
export function runChild({ program, args, cwd, env, signal, timeoutMs }: ChildOptions): Promise<JobEnd> {
  if (signal.aborted) return Promise.resolve({ conclusion: "cancelled", log: "" });
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const log = boundedLog();
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", log.add);

  const timers: NodeJS.Timeout[] = [];
  let forced: JobEnd["conclusion"] | undefined;
  const kill = () => signalGroup(child.pid, "SIGKILL");
  const end = (conclusion: JobEnd["conclusion"], why: string) => {
    forced ??= conclusion;
    log.add(`\n${why}\n`);
    signalGroup(child.pid, "SIGTERM");
    timers.push(setTimeout(kill, GRACE));
  };
  const cancel = () => end("cancelled", "The job was cancelled.");
  let timedOut: true | undefined;
  const expire = () => {
    timedOut = true;
    end("failure", `The job passed its time limit of ${timeoutMs / MINUTE} minutes.`);
  };
  timers.push(setTimeout(expire, timeoutMs));
  signal.addEventListener("abort", cancel, { once: true });

  child.on("error", (error) => log.add(`Could not start ${program}: ${error.message}\n`));
  child.on("exit", () => {
    kill();
    // A daemon that left the group would hold the pipes open for ever.
    timers.push(setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.destroy()), SECOND));
  });
  return new Promise((resolve) => {
    child.on("close", (code, killedBy) => {
      timers.forEach(clearTimeout);
      signal.removeEventListener("abort", cancel);
      if (code !== 0 && !forced) log.add(`\nThe process ended with ${killedBy ?? `exit code ${code}`}.\n`);
      resolve({ conclusion: forced ?? (code === 0 ? "success" : "failure"), log: log.text(), timedOut });
    });
  });
}

function signalGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  if (pid === undefined) return;
  try {
    process.kill(-pid, signal);
  } catch {
    // The group has already gone.
  }
}

/** Keeps the start and the end of a long log, which is where causes and summaries stand. */
function boundedLog() {
  let head = "";
  let tail = "";
  let length = 0;
  return {
    add(chunk: string): void {
      const room = LOG_HEAD - head.length;
      head += chunk.slice(0, room);
      tail += chunk.slice(room);
      length += chunk.length;
      if (tail.length > 2 * LOG_TAIL) tail = tail.slice(-LOG_TAIL);
    },
    text(): string {
      const kept = tail.slice(-LOG_TAIL);
      const dropped = length - head.length - kept.length;
      return dropped > 0 ? `${head}\n[${dropped} characters left out]\n${kept}` : head + kept;
    },
  };
}
