import type { AgentSession } from "../agents/agent.ts";
import { messageOf } from "../failure.ts";
import type { Agent } from "../protocol/assignment.ts";
import type { Repository } from "../workspace/checkout.ts";
import type { Run } from "./context.ts";

export async function openSession(run: Run, repository: Repository, agent: Agent): Promise<AgentSession> {
  const { assignment, inputs, log, signal } = run;
  const { prices, helpers } = assignment;
  const folder = await run.kept.newFolder();
  return run.prepareAgent({ agent, explorer: helpers.explorer, prices, inputs, repository, folder, log, signal });
}

/** Gives a fresh session the conversation that an earlier run saved. False if it stays fresh. */
export async function restoreSession(
  { blobs, log, signal }: Run,
  session: AgentSession,
  from: string,
): Promise<boolean> {
  if (!session.converses) return false;
  try {
    const saved = await blobs.download("session", from);
    return saved !== undefined && (await session.restore(saved));
  } catch (error) {
    signal.throwIfAborted();
    log.line(`The session could not be restored: ${messageOf(error)}`);
    return false;
  }
}

export async function saveSession({ assignment, blobs, note, signal }: Run, session: AgentSession): Promise<void> {
  try {
    const saved = await session.save();
    if (saved) await blobs.upload("session", assignment.run, saved);
  } catch (error) {
    signal.throwIfAborted();
    note(`The session could not be saved, so a later run will start from the handoffs. ${messageOf(error)}`);
  }
}
