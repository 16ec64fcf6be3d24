import { UserError } from "../../errors.ts";
import type { LabelEvent } from "../tracker.ts";
import type { LinearApi } from "./api.ts";
import { ignore } from "./failures.ts";
import { operations } from "./operations.ts";
import type { ChangeNode, LabelNode, TicketNode, UserNode } from "./shapes.ts";
import { toPerson } from "./shapes.ts";

/** History does not list the labels that a ticket was created with. Undoing every change finds them. */
export function labelEventsOf(ticket: TicketNode, history: ChangeNode[]): LabelEvent[] {
  const changes = history.toSorted((a, b) => a.createdAt - b.createdAt);
  const original = new Map(ticket.labels.map((label) => [label.id, label]));
  for (const { addedLabels, removedLabels } of changes.toReversed()) {
    for (const label of addedLabels ?? []) original.delete(label.id);
    for (const label of removedLabels ?? []) original.set(label.id, label);
  }
  const events = (labels: LabelNode[], position: number, by: UserNode | null) =>
    labels.map(({ name }) => ({ position, at: position, label: name.toLowerCase(), by: toPerson(by) }));
  return [
    ...events([...original.values()], ticket.createdAt, ticket.creator),
    ...changes.flatMap((change) => events(change.addedLabels ?? [], change.createdAt, change.actor)),
  ];
}

/** The team's label of this name, else the workspace's, else a new one. Throws `UserError` if there can be none. */
export async function labelId(api: LinearApi, label: { name: string; teamId: string }): Promise<string> {
  const { name, teamId } = label;
  const find = async () => {
    const { nodes } = await api.all(operations.labelsNamed, { name }, (reply) => reply.issueLabels);
    const usable = nodes.filter(({ isGroup }) => !isGroup);
    return (usable.find(({ team }) => team?.id === teamId) ?? usable.find(({ team }) => !team))?.id;
  };
  const createIn = async (teamId?: string) =>
    (await api.send(operations.createLabel, { name, teamId }).catch(ignore("conflict")))?.result.issueLabel.id;
  // Linear lets no app create a team's label, and may let it create the workspace's.
  const create = () => createIn(teamId).catch((error) => ignore("other")(error) ?? createIn());
  const explain = (error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`The label "${name}" does not exist. ${error.message}. Create it in Linear's settings.`);
  };
  // Another task may create it between the first look and the attempt.
  const id = (await find()) ?? (await create().catch(explain)) ?? (await find());
  if (id) return id;
  throw new UserError(
    `Legion cannot use the Linear label "${name}": a group or another team holds that name. Rename that one, or make it a workspace label.`,
  );
}
