import type { LinearApi } from "./api.ts";
import { ignore } from "./failures.ts";
import { operations } from "./operations.ts";
import { toPerson } from "./people.ts";
import type { Handover } from "./workspace.ts";

/** The ticket's last change of delegate, if that took it from Legion or gave it to another agent. */
export async function readHandover(api: LinearApi, id: string): Promise<Handover | undefined> {
  const history = await api.all(operations.delegates, { id }, ({ issue }) => issue.history).catch(ignore("gone"));
  if (!history || history.reply.issue.delegate?.isMe) return undefined;
  const [last] = history.nodes
    .filter(({ fromDelegate, toDelegate }) => fromDelegate || toDelegate)
    .sort((a, b) => b.createdAt - a.createdAt);
  if (!last?.fromDelegate?.isMe && !last?.toDelegate) return undefined;
  return { id: last.id, at: last.createdAt, by: toPerson(last.actor) };
}
