import { execFile } from "node:child_process";

/** Runs git at the top of the indexed folder, and rejects if it fails. */
export type Git = (args: string[], stdin?: string) => Promise<Buffer>;

export function gitIn(cwd: string): Git {
  // In a hook, these would point git at another repository.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_NO_LAZY_FETCH: "1", GIT_TERMINAL_PROMPT: "0" };
  const options = { cwd, env, encoding: "buffer", maxBuffer: 512 * 1024 * 1024 } as const;
  return (args, stdin) =>
    new Promise((resolve, reject) => {
      const child = execFile("git", ["-c", "core.fsmonitor=false", ...args], options, (error, stdout) =>
        error ? reject(error) : resolve(stdout),
      );
      // If git has ended already, its status says why.
      child.stdin?.on("error", () => {}).end(stdin);
    });
}
