import { readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { parseJson, RunFailure } from "../failure.ts";
import { runProcess, SHELL } from "../process.ts";
import { LIMITS } from "../protocol/limits.ts";
import { Usage } from "../protocol/messages.ts";
import type { Adapter, AgentEvent } from "./agent.ts";

const SHELL_WORD = /(?:[^\s;&|()<>`'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs;

/** Points each word that starts with `./` at the default branch's files, so a change cannot rewrite its own judge. */
export function fromTrusted(command: string): string {
  return command.replace(SHELL_WORD, (word) => (/^["']?\.\//.test(word) ? `"$LEGION_TRUSTED"/${word}` : word));
}

export const prepare: Adapter = async ({ agent, repository, folder }) => {
  if (!agent.run)
    throw new RunFailure("setup", `The agent ${agent.name} has no \`run\`. Add it in .github/legion.yml.`);
  const script = fromTrusted(agent.run);
  const paths = {
    LEGION_ASSIGNMENT: join(folder, "assignment.json"),
    LEGION_RESULT: join(folder, "result.json"),
    LEGION_TRUSTED: join(folder, "trusted"),
  };
  if (script.includes("LEGION_TRUSTED")) await repository.exportTrusted(paths.LEGION_TRUSTED);

  return {
    handBack: "Write your result, one JSON object, to the file named by the environment variable LEGION_RESULT.",
    async *turn({ assignment, prompt, diffFile, workspace, env, signal }) {
      const { role, step, issue, feedback, focus, handoffs } = assignment;
      const given = { role, step, issue, prompt, feedback, focus, handoffs, diff_file: diffFile };
      await writeFile(paths.LEGION_ASSIGNMENT, JSON.stringify(given, null, 2));

      const options = { command: SHELL, args: ["-c", script], cwd: workspace, env: { ...env, ...paths }, signal };
      for await (const event of runProcess(options)) {
        if (event.type !== "exit") {
          yield { type: "text", text: event.line };
          continue;
        }
        const ending = await readResult(paths.LEGION_RESULT);
        // Money is spent even by a run that then fails.
        if (ending.type === "result") yield usageIn(ending.value);
        yield event.ok ? ending : { type: "error", kind: "agent", message: `\`${agent.run}\` ${event.how}.` };
      }
    },
  };
};

async function readResult(file: string): Promise<AgentEvent> {
  const unusable = (message: string): AgentEvent => ({ type: "error", kind: "result", message });
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile()) return unusable("The agent wrote no result to the file named by LEGION_RESULT.");
  if (found.size > LIMITS.resultBytes) return unusable(`The result is over the limit of ${LIMITS.resultBytes} bytes.`);
  const value = parseJson((await readFile(file, "utf8")).replace(/^\uFEFF/, ""));
  return value === undefined ? unusable("The file named by LEGION_RESULT is not JSON.") : { type: "result", value };
}

function usageIn(result: unknown): AgentEvent {
  const reported = z.object({ usage: z.unknown() }).safeParse(result).data?.usage;
  const usage = Usage.safeParse(reported ?? {});
  if (usage.success) return { type: "usage", totals: usage.data };
  // A cost that cannot be read must not count as free.
  return {
    type: "error",
    kind: "result",
    message: `The result's usage is not valid:\n${z.prettifyError(usage.error)}`,
  };
}
