import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { PassThrough, type Readable } from "node:stream";
import type { Environment } from "../environment.ts";

/** A background process can hold the pipes open for good, so output is awaited only this long after the exit. */
const DRAIN_MS = 200;
const LONGEST_LINE = 2 * 1024 * 1024;

export const SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";

/** Text as one word of a shell command. */
export const shellWord = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

export interface ProcessOptions {
  command: string;
  args: string[];
  cwd: string;
  env: Environment;
  stdin?: string | Readable;
  /** Ends the process and all that it started, even after the process itself has exited. */
  signal: AbortSignal;
}

export type ProcessEvent =
  | { type: "stdout" | "stderr"; line: string }
  /** Always the last event. `how` completes a sentence: "exited with status 2". */
  | { type: "exit"; ok: boolean; how: string; code: number | null };

export function runProcess({ command, args, cwd, env, stdin, signal }: ProcessOptions): AsyncIterable<ProcessEvent> {
  signal.throwIfAborted();
  const events = new PassThrough({ objectMode: true, highWaterMark: 1 });
  let child: ChildProcessWithoutNullStreams;
  try {
    child = spawn(command, args, { cwd, env, detached: true });
  } catch (error) {
    return events.end({ type: "exit", ok: false, how: notStarted(error as Error, cwd), code: null });
  }
  const pipes = [child.stdout, child.stderr];
  let exited = false;
  const emit = (event: ProcessEvent) => {
    // A program that prints faster than its output is used must wait. What it leaves at its exit is at most a pipeful.
    if (events.writable && !events.write(event) && !exited) for (const pipe of pipes) pipe.pause();
  };
  const resume = () => {
    for (const pipe of pipes) pipe.resume();
  };
  events.on("drain", resume).on("close", resume);
  const flushes = [
    readLines(child.stdout, (line) => emit({ type: "stdout", line })),
    readLines(child.stderr, (line) => emit({ type: "stderr", line })),
  ];
  const finish = (code: number | null, how: string) => {
    for (const flush of flushes) flush();
    emit({ type: "exit", ok: code === 0, how, code });
    events.end();
  };

  let alive = true;
  const stop = () => {
    if (alive && child.pid) killTree(child.pid);
    for (const pipe of pipes) pipe.destroy();
  };
  signal.addEventListener("abort", stop, { once: true });

  child.on("error", (error) => finish(null, notStarted(error, cwd)));
  child.on("exit", (code, killedBy) => {
    exited = true;
    resume();
    // Once its group is empty, the id may be given to a stranger.
    alive = child.pid !== undefined && send(-child.pid, 0);
    const done = () => finish(code, killedBy ? `was ended by ${killedBy}` : `exited with status ${code}`);
    const timer = setTimeout(() => setImmediate(done), DRAIN_MS);
    child.on("close", () => {
      clearTimeout(timer);
      done();
    });
  });
  // A program need not read its input.
  child.stdin.on("error", () => undefined);
  if (typeof stdin === "object") stdin.pipe(child.stdin);
  else child.stdin.end(stdin);
  return events;
}

/** Node blames the program for a missing folder, and quotes a variable's value, which may be a secret. */
function notStarted({ code, message }: NodeJS.ErrnoException, cwd: string): string {
  if (!existsSync(`${cwd}/.`)) return `could not be started, as there is no folder ${cwd}`;
  if (code === "E2BIG") return "could not be started, as its arguments or variables are longer than the system allows";
  if (code === "ERR_INVALID_ARG_VALUE") return "could not be started, as an argument or a variable holds a NUL byte";
  return `could not be started (${code === "ENOENT" ? "the program was not found" : message})`;
}

/** Returns a function that hands over an unfinished last line. Unlike readline, this bounds a line's length. */
function readLines(stream: Readable, onLine: (line: string) => void): () => void {
  let pending = "";
  const flush = () => {
    if (pending) onLine(pending);
    pending = "";
  };
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    for (const line of lines) onLine(line);
    if (pending.length > LONGEST_LINE) flush();
  });
  return flush;
}

function killTree(root: number): void {
  // Agent CLIs start each tool in a process group of its own.
  for (const pid of [root, ...descendantsOf(root)]) {
    send(-pid, "SIGKILL");
    if (pid !== root) send(pid, "SIGKILL");
  }
}

function descendantsOf(pid: number): number[] {
  try {
    return readdirSync(`/proc/${pid}/task`)
      .flatMap((thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [])
      .flatMap((child) => [Number(child), ...descendantsOf(Number(child))]);
  } catch {
    // It has ended, or this is not Linux.
    return [];
  }
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
