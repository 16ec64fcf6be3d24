import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { AgentSession, McpServer } from "../agents/agent.ts";
import { agentEnvironment, type Environment } from "../environment.ts";
import { type Equipment, equip, type Section } from "../equipment.ts";
import { messageOf, RunFailure } from "../failure.ts";
import { gatherBriefing } from "../prompt/briefing.ts";
import { brokenSetupSection } from "../prompt/messages.ts";
import { renderPrompt } from "../prompt/prompt.ts";
import { type Agent, callsTools } from "../protocol/assignment.ts";
import { type FileChange, isInterruption } from "../protocol/messages.ts";
import type { Advisers } from "../tools/ask.ts";
import { type Baseline, collectChanges, countChangedLines } from "../workspace/changes.ts";
import type { Repository } from "../workspace/checkout.ts";
import { mergeIn } from "../workspace/merge.ts";
import type { Run } from "./context.ts";
import { Conversation, type Setting } from "./conversation.ts";
import { workUntilFit } from "./polish.ts";
import { vouchFor } from "./result.ts";
import { openSession, restoreSession, saveSession } from "./sessions.ts";

/** A run that was interrupted has a failure and still has changes. Any other failure is thrown. */
export type Outcome = ({ result: unknown } | { failure: RunFailure }) & { changes: FileChange[] };

interface Workplace {
  repository: Repository;
  folder: string;
  equipment: Equipment[];
}

export async function performRun(run: Run): Promise<Outcome> {
  const { assignment, kept, heartbeats, log } = run;
  const [repository, folder] = await Promise.all([kept.checkOut(run), kept.newFolder()]);
  const equipment = await equip({ ...run, repository, folder, pristine: kept.pristine });
  heartbeats.start();
  const workplace = { repository, folder, equipment };
  if (assignment.role === "prover") {
    const [{ env }, { prove }] = await Promise.all([setUp(run, workplace), import("../proof/prove.ts")]);
    const signal = heartbeats.working;
    const proof = await prove({ assignment, repository, workspace: repository.workspace, env, log, signal });
    return { result: await finish(run, { equipment, result: proof, env }), changes: [] };
  }
  if (!assignment.agent) throw new RunFailure("setup", `No agent is the ${assignment.role}. Name one under \`roles\`.`);

  const sessions: AgentSession[] = [];
  const open = async (agent: Agent) => {
    const session = await openSession(run, repository, agent);
    sessions.push(session);
    return session;
  };
  try {
    return await employ(run, { ...workplace, open, session: await open(assignment.agent) });
  } finally {
    await Promise.allSettled(sessions.map((session) => session.close()));
  }
}

async function setUp(
  run: Run,
  { repository, folder }: Workplace,
): Promise<{ env: Environment; baseline: Baseline; sections: Section[] }> {
  const { exported, baseline, broken } = await run.kept.setUp(run, repository);
  const home = join(folder, "home");
  await mkdir(home);
  const env = agentEnvironment({ assignment: run.assignment, exported, workspace: repository.workspace, home });
  if (!broken) return { env, baseline, sections: [] };
  run.note(`Set-up failed on the branch, and the ${run.assignment.role} was given its output.`);
  return {
    env,
    baseline,
    sections: [brokenSetupSection(run.secrets.redact(broken.failure.message), broken.unfinished)],
  };
}

async function employ(
  run: Run,
  workplace: Workplace & Pick<Setting, "open"> & { session: AgentSession },
): Promise<Outcome> {
  const { assignment, heartbeats } = run;
  const { repository, folder, equipment, session } = workplace;
  const [briefing, resumed] = await Promise.all([
    gatherBriefing({ assignment, repository, folder }),
    resume(run, session),
  ]);
  const { env: plain, baseline: afterSetup, sections: aboutSetup } = await setUp(run, workplace);
  let env = plain;
  for (const piece of equipment) env = (await piece.ready?.({ env, baseline: afterSetup })) ?? env;
  const merge = assignment.checkout.merge ? await mergeIn(repository, assignment.checkout.merge) : undefined;
  const baseline = { ...afterSetup, tree: merge?.tree ?? afterSetup.tree };

  const given = [
    ...aboutSetup,
    ...equipment.flatMap(({ sections }) => sections ?? []),
    ...(merge ? [merge.section] : []),
  ];
  const { role, writes, setup } = assignment;
  const { servers, advisers } = await toolsFor(run, { ...workplace, env });
  const setting: Setting = {
    turn: {
      abilities: { shell: role !== "reviewer" && (writes || setup !== undefined), edit: writes },
      readable: [...briefing.readable, ...equipment.flatMap(({ readable }) => readable ?? [])],
      diffFile: briefing.diff?.file,
      fields: Object.assign({}, ...equipment.map(({ fields }) => fields)),
      servers,
      workspace: repository.workspace,
      env,
    },
    wholePrompt: (opening) =>
      renderPrompt({ ...opening, assignment, briefing, sections: [...given, ...opening.sections] }),
    open: workplace.open,
    changedLines: () => countChangedLines(repository, baseline),
  };
  const conversation = new Conversation({ run, setting, session, resumed });
  const work = { conversation, repository, baseline, merge, advisers, folder, env };
  const ending = await workUntilFit(run, work).catch((error) => {
    const failure: unknown = heartbeats.working.reason ?? error;
    if (run.signal.aborted || !(failure instanceof RunFailure) || !isInterruption(failure)) throw error;
    return { kind: "stopped" as const, failure };
  });

  const collect = async () =>
    writes
      ? collectChanges({ ...run, repository, baseline: merge ? { ...baseline, tree: repository.sha } : baseline })
      : [];
  // Half a merge would bring the other side's commits in as this branch's own work.
  const changes = ending.kind === "result" ? await collect() : merge ? [] : await unfinished(run, collect);
  await saveSession(run, conversation.session);
  if (ending.kind === "stopped") return { failure: ending.failure, changes };
  const result = ending.kind === "result" ? await finish(run, { equipment, result: ending.value, env }) : ending.value;
  return { result, changes };
}

async function resume(run: Run, session: AgentSession): Promise<boolean> {
  const { resume: from, role } = run.assignment;
  if (from === undefined || !session.converses) return false;
  const restored = await restoreSession(run, session, from);
  if (restored) run.log.line(`The ${role} continues its earlier session.`);
  else run.note(`The ${role}'s earlier session could not be restored, so it started from the handoffs.`);
  return restored;
}

/** Only a run whose agent can call tools loads them. */
async function toolsFor(
  run: Run,
  workplace: Workplace & { env: Environment },
): Promise<{ servers: McpServer[]; advisers?: Advisers }> {
  if (!callsTools(run.assignment)) return { servers: [] };
  const [{ advisersOf }, { serveTools }] = await Promise.all([import("../tools/ask.ts"), import("../tools/server.ts")]);
  const advisers = advisersOf(run, workplace);
  const tools = [...workplace.equipment.flatMap(({ tools }) => tools ?? []), ...advisers.tools];
  const own = tools.length > 0 ? [await serveTools({ ...run, tools })] : [];
  return { servers: [...own, ...workplace.equipment.flatMap(({ servers }) => servers ?? [])], advisers };
}

/** Why the run ended matters more than its unfinished work, so a change that is refused is only noted. */
async function unfinished(run: Run, collect: () => Promise<FileChange[]>): Promise<FileChange[]> {
  try {
    return await collect();
  } catch (error) {
    run.signal.throwIfAborted();
    run.note(`The unfinished work could not be kept. ${messageOf(error)}`);
    return [];
  }
}

async function finish(
  run: Run,
  given: { equipment: Equipment[]; result: unknown; env: Environment },
): Promise<unknown> {
  let { result } = given;
  for (const piece of given.equipment) if (piece.finish) result = await piece.finish(result, { env: given.env });
  return vouchFor(run, result);
}
