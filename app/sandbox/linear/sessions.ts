import type { Context } from "./feature.ts";
import type { Activity, Comment, Issue, Session } from "./store.ts";

/** Sends `created`, or `prompted` when there is a prompt. */
export function announceSession({ store, webhooks }: Context, session: Session, prompt?: Activity): void {
  const { id, createdAt, updatedAt, status, issue, comment, creator, appUser } = session;
  const organizationId = store.organization.id;
  webhooks.emit("AgentSessionEvent", {
    type: "AgentSessionEvent",
    action: prompt ? "prompted" : "created",
    createdAt: store.timestamp(),
    organizationId,
    appUserId: appUser.id,
    oauthClientId: store.oauth.clientId,
    guidance: store.guidance.map((body) => ({ body, origin: { type: "Organization" } })),
    agentSession: {
      ...{ id, createdAt, updatedAt, status, organizationId },
      type: "commentThread",
      appUserId: appUser.id,
      creatorId: creator?.id,
      issueId: issue.id,
      commentId: comment.id,
      comment: { id: comment.id, body: comment.body, issueId: issue.id },
    },
    agentActivity: prompt && {
      ...{ id: prompt.id, createdAt: prompt.createdAt, updatedAt: prompt.updatedAt },
      agentSessionId: id,
      content: prompt.content,
      signal: prompt.signal,
      sourceCommentId: prompt.sourceComment?.id,
      userId: prompt.user.id,
      user: { id: prompt.user.id, name: prompt.user.name, email: prompt.user.email },
    },
  });
}

/** A delegation has no comment of its own, so Linear makes one up for the session to hang from. */
function artificialRoot({ store }: Context, issue: Issue): Comment {
  const body = `This thread is for an agent session with ${store.agent.displayName}.`;
  const fields = { body, url: issue.url, issue, parent: undefined, user: store.agent, reactions: [] };
  const comment = { ...store.newEntity("Comment"), ...fields, isArtificialAgentSessionRoot: true };
  issue.comments.push(comment);
  return comment;
}

export function openSession(context: Context, issue: Issue, mention?: Comment): void {
  const { store, viewer } = context;
  const session: Session = {
    ...store.newEntity("AgentSession"),
    // Linear names the person responsible, who may know nothing of what a rule did.
    creator: context.byRule ? issue.assignee : viewer,
    ...{ issue, appUser: store.agent, status: "pending", externalLinks: [] },
    comment: mention?.parent ?? mention ?? artificialRoot(context, issue),
    sourceComment: mention?.parent && mention,
  };
  store.sessions.push(session);
  announceSession(context, session);
}
