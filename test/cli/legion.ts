import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { bundledCommand } from "../support/build.js";

const COMMAND = join(import.meta.dirname, "../../app/cli/legion.js");
const BUNDLED = ["--no-opt", await bundledCommand()];

/** A folder that goes when the test ends. */
export function folderWith(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), "legion-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  return dir;
}

export function git(dir, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  return execFileSync("git", [...identity, ...args], { cwd: dir, env, encoding: "utf8" }).trim();
}

export function repositoryWith(files) {
  const dir = folderWith(files);
  git(dir, "init", "--quiet", "--initial-branch=trunk");
  git(dir, "add", "--all");
  git(dir, "commit", "--quiet", "--message", "Start");
  return dir;
}

/**
 * Starts the built command with no keys and no terminal. `temp` is where it keeps its sandbox.
 * `asInstalled` starts the very files that users get, and not their quicker bundle.
 */
export function start(args, { cwd = folderWith(), env = {}, asInstalled = false, through } = {}) {
  const temp = folderWith();
  const [program, ...first] = [...(through?.(cwd, temp) ?? []), process.execPath];
  const child = spawn(program, [...first, ...(asInstalled ? [COMMAND] : BUNDLED), ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, TMPDIR: temp, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      seen[name] += text;
    });
  }
  const ended = new Promise((resolve) => child.on("close", (status) => resolve({ status, temp, ...seen })));
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  return { child, seen, ended };
}

export const legion = (args, options) => start(args, options).ended;

/** The one line of JSON that `--json` promises. */
export function jsonOf({ stdout, stderr }) {
  expect(stdout, stderr).toMatch(/^[^\n]+\n$/);
  return JSON.parse(stdout);
}

export const eventually = (probe) => expect.poll(probe, { timeout: 60_000, interval: 50 });

export function isRunning(pid) {
  try {
    process.kill(Number(pid), 0);
    // In a container, nothing may be there to reap a process that has ended.
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
