import { mkdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { parseJson, RunFailure } from "../failure.ts";
import { confine } from "../process/confine.ts";
import { readShared, writeShared } from "../process/shared-files.ts";
import { runProcess, SHELL } from "../process/spawn.ts";
import { LIMITS } from "../protocol/limits.ts";
import { Usage } from "../protocol/messages.ts";
import type { Adapter, AgentEvent } from "./agent.ts";

const POLL_MS = 1000;
/** How long a program may stay after it has written its result. */
const GRACE_MS = 5000;

const SHELL_WORD = /(?:[^\s;&|()<>`'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs;

/** Points each word that starts with `./` at the default branch's files, so a change cannot rewrite its own judge. */
export function fromTrusted(command: string): string {
  return command.replace(SHELL_WORD, (word) => (/^["']?\.\//.test(word) ? `"$LEGION_TRUSTED"/${word}` : word));
}

export const prepare: Adapter = async ({ agent, repository, folder, log }) => {
  if (!agent.run)
    throw new RunFailure("setup", `The agent ${agent.name} has no \`run\`. Add it in .github/legion.yml.`);
  const script = fromTrusted(agent.run);
  const paths = {
    HOME: join(folder, "home"),
    LEGION_ASSIGNMENT: join(folder, "assignment.json"),
    LEGION_RESULT: join(folder, "result.json"),
    LEGION_TRUSTED: join(folder, "trusted"),
  };
  await mkdir(paths.HOME, { recursive: true });
  if (script.includes("LEGION_TRUSTED")) await repository.exportTrusted(paths.LEGION_TRUSTED);

  return {
    handBack: "Write your result, one JSON object, to the file named by the environment variable LEGION_RESULT.",
    converses: false,
    steer: () => false,
    save: async () => undefined,
    restore: async () => false,
    close: async () => undefined,
    async *turn({ assignment, prompt, diffFile, fields, workspace, env, permit, signal }) {
      const { role, step, issue, feedback, focus, handoffs } = assignment;
      const lessons_folder = assignment.codebase?.lessons_folder;
      const given = { role, step, issue, prompt, feedback, focus, handoffs, diff_file: diffFile, lessons_folder };
      await writeShared(paths.LEGION_ASSIGNMENT, JSON.stringify({ ...given, ...fields }, null, 2));
      await rm(paths.LEGION_RESULT, { force: true, recursive: true });
      await permit();

      const launch = await confine({ command: SHELL, args: ["-c", script], env: { ...env, ...paths } }, log);
      const over = new AbortController();
      const ended = AbortSignal.any([signal, over.signal]);
      resultLingers(paths.LEGION_RESULT, ended).then(
        () => over.abort(),
        () => undefined,
      );
      try {
        for await (const event of runProcess({ ...launch, cwd: workspace, signal: ended })) {
          if (event.type !== "exit") {
            yield { type: "text", text: event.line };
            continue;
          }
          const ok = event.ok || over.signal.aborted;
          const ending = await readResult(paths.LEGION_RESULT);
          // Money is spent even by a run that then fails.
          if (ending.type === "result") yield usageIn(ending.value);
          signal.throwIfAborted();
          yield ok ? ending : { type: "error", kind: "agent", message: `\`${agent.run}\` ${event.how}.` };
        }
      } finally {
        over.abort();
      }
    },
  };
};

/** Resolves once the file has held the same complete result for the whole grace. */
async function resultLingers(file: string, signal: AbortSignal): Promise<void> {
  let before: AgentEvent | undefined;
  for (;;) {
    await sleep(before?.type === "result" ? GRACE_MS : POLL_MS, undefined, { signal });
    const now = await readResult(file);
    if (now.type === "result" && isDeepStrictEqual(now, before)) return;
    before = now;
  }
}

async function readResult(file: string): Promise<AgentEvent> {
  const unusable = (message: string): AgentEvent => ({ type: "error", kind: "result", message });
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile()) return unusable("The agent wrote no result to the file named by LEGION_RESULT.");
  if (found.size > LIMITS.resultBytes) return unusable(`The result is over the limit of ${LIMITS.resultBytes} bytes.`);
  const value = parseJson((await readShared(file)).replace(/^\uFEFF/, ""));
  return value === undefined ? unusable("The file named by LEGION_RESULT is not JSON.") : { type: "result", value };
}

function usageIn(result: unknown): AgentEvent {
  const reported = z.object({ usage: z.unknown() }).safeParse(result).data?.usage;
  const usage = Usage.safeParse(reported ?? {});
  if (usage.success) return { type: "usage", usage: usage.data };
  // A cost that cannot be read must not count as free.
  return {
    type: "error",
    kind: "result",
    message: `The result's usage is not valid:\n${z.prettifyError(usage.error)}`,
  };
}
