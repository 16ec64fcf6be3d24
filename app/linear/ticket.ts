import type { LinearApi } from "./api.ts";
import { ignore } from "./failures.ts";
import { operations } from "./operations.ts";
import type { TicketNode } from "./shapes.ts";

/** Undefined once the ticket is in the trash, deleted, or out of the key's sight. */
export async function readTicket(api: LinearApi, id: string): Promise<TicketNode | undefined> {
  const all = await api.all(operations.ticket, { id }, ({ issue }) => issue.labels).catch(ignore("gone"));
  return all && !all.reply.issue.trashed ? { ...all.reply.issue, labels: all.nodes } : undefined;
}
