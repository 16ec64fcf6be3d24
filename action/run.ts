import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import type { AgentSession, Turn } from "./agents/agent.ts";
import { prepareAgent } from "./agents/prepare.ts";
import { agentEnvironment } from "./environment.ts";
import { RunFailure } from "./failure.ts";
import type { Job } from "./job.ts";
import { Tail } from "./log.ts";
import { gatherBriefing } from "./prompt/briefing.ts";
import { renderPrompt } from "./prompt/prompt.ts";
import type { Assignment } from "./protocol/assignment.ts";
import { LIMITS } from "./protocol/limits.ts";
import type { FileChange, Usage } from "./protocol/messages.ts";
import { parseResult } from "./protocol/results.ts";
import { parseSetupSecrets } from "./secrets.ts";
import { runSetup } from "./setup.ts";
import { collectChanges, takeBaseline } from "./workspace/changes.ts";
import { checkOut } from "./workspace/checkout.ts";

export interface Run extends Job {
  assignment: Assignment;
  /** Aborted when the run is over, however it ends. That ends every process it started. */
  signal: AbortSignal;
  onUsage(totals: Usage): void;
}

interface Outcome {
  result: unknown;
  changes: FileChange[];
}

export async function performRun(run: Run): Promise<Outcome> {
  await mkdir(run.inputs.temp, { recursive: true });
  const folder = await mkdtemp(join(run.inputs.temp, "legion-"));
  try {
    return await performIn(folder, run);
  } finally {
    await rm(folder, { recursive: true, force: true }).catch(() => run.log.line(`${folder} could not be removed.`));
  }
}

async function performIn(folder: string, run: Run): Promise<Outcome> {
  const { assignment, inputs, log, secrets, signal } = run;
  const setupSecrets = parseSetupSecrets(inputs.setupSecrets);
  for (const [name, value] of setupSecrets) log.mask(name, value);

  // A link in the change must not lead its reviewer out of the workspace.
  const links = assignment.role !== "reviewer";
  const repository = await checkOut({ ...inputs, commits: assignment.checkout, links, folder, signal });
  const session = await prepareAgent({ agent: assignment.agent, inputs, repository, folder, log, signal });
  const briefing = await gatherBriefing({ assignment, repository, folder });
  const exported = await runSetup({ assignment, setupSecrets, workspace: inputs.workspace, folder, log, signal });
  const baseline = assignment.writes ? await takeBaseline(repository) : undefined;

  const home = join(folder, "home");
  await mkdir(home);
  const raw = await log.group(`The ${assignment.role}'s work`, () =>
    takeTurn(run, session, {
      assignment,
      prompt: renderPrompt({ assignment, briefing, handBack: session.handBack }),
      diffFile: briefing.diff?.file,
      workspace: inputs.workspace,
      env: agentEnvironment({ assignment, exported, home }),
    }),
  );
  const result = checkResult(run, raw);
  // Comments that had to be shortened link here for the whole.
  await log.group("The result", async () => log.line(JSON.stringify(result, null, 2)));
  const changes = baseline ? await collectChanges({ repository, baseline, secrets, log }) : [];
  return { result, changes };
}

async function takeTurn(run: Run, session: AgentSession, turn: Omit<Turn, "signal">): Promise<unknown> {
  const { log, signal } = run;
  const ended = new AbortController();
  const end = () => ended.abort();
  const tail = new Tail();
  signal.throwIfAborted();
  signal.addEventListener("abort", end);
  try {
    for await (const event of session.turn({ ...turn, signal: ended.signal })) {
      if (event.type === "text") tail.add(log.line(event.text));
      if (event.type === "tool") log.line(`> ${event.name} ${abridge(run, event.input)}`);
      if (event.type === "usage") run.onUsage(event.totals);
      if (event.type === "error") throw new RunFailure(event.kind, tail.after(event.message));
      if (event.type === "result") return event.value;
    }
    throw new RunFailure("result", tail.after("The agent ended without a result."));
  } finally {
    // Nothing that the agent left running may go on editing while its change is read.
    end();
    signal.removeEventListener("abort", end);
  }
}

function abridge({ secrets }: Run, input: unknown): string {
  return secrets.redact(JSON.stringify(input ?? {})).slice(0, 300);
}

function checkResult({ assignment, secrets }: Run, raw: unknown): unknown {
  const text = JSON.stringify(raw);
  if (Buffer.byteLength(text) > LIMITS.resultBytes) {
    throw new RunFailure("result", `The result is over the limit of ${LIMITS.resultBytes} bytes.`);
  }
  const secret = secrets.foundIn(text);
  if (secret) throw new RunFailure("change", `The result holds a secret (${secret}), so nothing was handed back.`);
  const parsed = parseResult(assignment.role, raw);
  if (parsed.kind !== "invalid") return parsed.value;
  throw new RunFailure("result", `The result is not a valid one for the ${assignment.role}:\n${parsed.problem}`);
}
