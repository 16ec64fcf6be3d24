import type { LinearApi } from "./api.ts";
import type { CommentIds } from "./comment-ids.ts";
import { operations } from "./operations.ts";
import { readPrompts } from "./prompts.ts";
import { isBlocking } from "./relations.ts";
import { CLOSED_TYPES } from "./states.ts";
import { toComment } from "./thread.ts";
import type { Changes, LinearEvent, Watch } from "./workspace.ts";

interface Reader {
  api: LinearApi;
  ids: CommentIds;
  isAgent: boolean;
}

const after = (time: number) => ({ gt: new Date(time).toISOString() });
const among = (ids: string[]) => (ids.length > 0 ? [{ id: { in: ids } }] : []);

/** One query each for tickets, blockers, comments, sessions and prompts, however many tickets are watched. */
export async function readChanges(reader: Reader, watch: Watch): Promise<Changes> {
  const { api, isAgent } = reader;
  return {
    tickets: await changedTickets(reader, watch),
    unblocked: await unblocked(api, watch.blocked),
    events: [
      ...(isAgent ? await newSessions(api, watch.since) : []),
      ...(await newComments(reader, watch)),
      ...(isAgent ? await readPrompts(api, { since: watch.since }) : []),
    ],
  };
}

async function changedTickets({ api, isAgent }: Reader, watch: Watch): Promise<Changes["tickets"]> {
  const { label } = watch;
  const open = { state: { type: { nin: CLOSED_TYPES } } };
  const labelled = { and: [open, { labels: { some: { name: { eqIgnoreCase: label } } } }] };
  const delegated = isAgent ? [{ and: [open, { delegate: { id: { eq: await api.viewerId() } } }] }] : [];
  const wanted = { or: [labelled, ...delegated, ...among(watch.tickets)] };
  const filter = watch.everyTicket ? wanted : { and: [{ updatedAt: after(watch.since) }, wanted] };
  const { nodes } = await api.all(operations.changedTickets, { filter, label }, (reply) => reply.issues);
  return nodes.map(({ id, updatedAt, labels, delegate }) => ({
    id,
    updatedAt,
    labelled: labels.nodes.length > 0,
    delegated: delegate?.isMe ?? false,
  }));
}

/** Neither a blocker's closing nor a relation's removal need show on the ticket that was blocked. */
async function unblocked(api: LinearApi, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const { nodes } = await api.all(operations.blockedTickets, { ids }, (reply) => reply.issues);
  return nodes.filter(({ inverseRelations }) => !inverseRelations.nodes.some(isBlocking)).map(({ id }) => id);
}

async function newComments({ api, ids }: Reader, { since, tickets }: Watch): Promise<LinearEvent[]> {
  const wanted = [{ body: { containsIgnoreCase: "/legion" } }, ...among(tickets).map((issue) => ({ issue }))];
  const filter = { and: [{ createdAt: after(since) }, { or: wanted }] };
  const { nodes } = await api.all(operations.newComments, { filter }, (reply) => reply.comments);
  return nodes
    .sort((a, b) => a.createdAt - b.createdAt)
    .flatMap(({ issue, ...node }) =>
      // An edited comment no longer shows what its author first wrote.
      issue && node.editedAt === null
        ? [{ kind: "comment", issueId: issue.id, comment: toComment(node, { ids, issueId: issue.id }) }]
        : [],
    );
}

/** The list takes no filter. It begins with the newest, so it is read until it reaches older ones. */
async function newSessions(api: LinearApi, since: number): Promise<LinearEvent[]> {
  const { nodes } = await api.all(operations.sessions, {}, ({ agentSessions: { nodes, pageInfo } }) => {
    const fresh = nodes.filter(({ createdAt }) => createdAt > since);
    return {
      nodes: fresh,
      pageInfo: { ...pageInfo, hasNextPage: pageInfo.hasNextPage && fresh.length === nodes.length },
    };
  });
  return nodes
    .toReversed()
    .flatMap(({ id, appUser, issue }) =>
      appUser.isMe && issue ? [{ kind: "session", issueId: issue.id, sessionId: id }] : [],
    );
}
