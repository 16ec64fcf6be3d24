import { createHash } from "node:crypto";
import { LinearWebhookClient } from "@linear/sdk/webhooks";
import { z } from "zod";
import { messageOf, UserError } from "../../errors.ts";
import type { CommentIds } from "./comment-ids.ts";
import { toPrompt } from "./prompts.ts";
import { Time } from "./shapes.ts";
import type { LinearEvent, LinearWorkspace } from "./workspace.ts";

const IssueChange = z.object({
  type: z.literal("Issue"),
  action: z.string(),
  data: z.object({ id: z.string(), labels: z.array(z.object({ id: z.string(), name: z.string() })).nullish() }),
  updatedFrom: z.object({ labelIds: z.array(z.string()).nullish() }).nullish(),
});

const CommentChange = z.object({
  type: z.literal("Comment"),
  action: z.string(),
  url: z.string().nullish(),
  data: z.object({
    id: z.string(),
    issueId: z.string(),
    body: z.string(),
    createdAt: Time,
    editedAt: Time.nullish(),
    userId: z.string().nullish(),
    parentId: z.string().nullish(),
    user: z.object({ name: z.string().nullish(), email: z.string().nullish() }).nullish(),
  }),
});

const SessionChange = z.object({
  type: z.literal("AgentSessionEvent"),
  action: z.enum(["created", "prompted"]),
  agentSession: z.object({ id: z.string(), issueId: z.string() }),
  guidance: z
    .array(z.object({ body: z.string(), origin: z.object({ team: z.object({ name: z.string() }).optional() }) }))
    .nullish()
    .catch(undefined),
  agentActivity: z
    .object({
      id: z.string(),
      createdAt: Time,
      content: z.object({ body: z.string().nullish() }),
      signal: z.string().nullish(),
      sourceCommentId: z.string().nullish(),
      userId: z.string(),
    })
    .nullish(),
});

const Revocation = z.object({ type: z.literal("OAuthApp"), action: z.literal("revoked"), organizationId: z.string() });

const Change = z.discriminatedUnion("type", [IssueChange, CommentChange, SessionChange, Revocation]);

function sessionEvent({ action, agentSession, agentActivity }: z.infer<typeof SessionChange>): LinearEvent | undefined {
  const { id: sessionId, issueId } = agentSession;
  if (action === "created") return { kind: "session", issueId, sessionId };
  if (!agentActivity) return undefined;
  return { kind: "prompt", issueId, prompt: toPrompt({ ...agentActivity, sessionId }) };
}

function eventOf(change: z.infer<typeof Change>, ids: CommentIds): LinearEvent | undefined {
  switch (change.type) {
    case "Issue":
      return issueEvent(change);
    case "Comment":
      return commentEvent(change, ids);
    case "AgentSessionEvent":
      return sessionEvent(change);
    case "OAuthApp":
      return { kind: "revoked", organizationId: change.organizationId };
  }
}

function issueEvent({ action, data, updatedFrom }: z.infer<typeof IssueChange>): LinearEvent {
  // `updatedFrom` names only the fields that changed.
  const before = action === "create" ? [] : updatedFrom?.labelIds;
  const added = before === undefined ? [] : (data.labels ?? []).filter(({ id }) => !before?.includes(id));
  return { kind: "issue", issueId: data.id, labelsAdded: added.map(({ name }) => name.toLowerCase()) };
}

function commentEvent({ action, url, data }: z.infer<typeof CommentChange>, ids: CommentIds): LinearEvent | undefined {
  const { id, issueId, body, userId, user } = data;
  // The deleted comment may be one that Legion keeps current, so the task should look again.
  if (action === "remove") return { kind: "issue", issueId, labelsAdded: [] };
  if (action !== "create") return undefined;
  const comment = {
    id,
    position: data.createdAt,
    createdAt: data.createdAt,
    body,
    url: url ?? "",
    author: userId
      ? { id: userId, name: user?.name ?? userId, email: user?.email ?? undefined, bot: false }
      : undefined,
    byLegion: userId ? ids.isLegions(id, { issueId, authorId: userId }) : false,
    edited: typeof data.editedAt === "number",
    parentId: data.parentId ?? undefined,
  };
  return { kind: "comment", issueId, comment };
}

export function webhookReceiver(secret: string | undefined, ids: CommentIds): LinearWorkspace["receive"] {
  const verifier = secret ? new LinearWebhookClient(secret) : undefined;
  return (body, headers) => {
    if (!verifier) throw new UserError("Legion takes no Linear webhook until LINEAR_WEBHOOK_SECRET is set.");
    const signature = headers["linear-signature"];
    if (typeof signature !== "string") throw new UserError("A Linear webhook needs one Linear-Signature header.");
    try {
      verifier.verify(body, signature);
    } catch (error) {
      throw new UserError(
        `Refused a Linear webhook: ${messageOf(error)}. Check LINEAR_WEBHOOK_SECRET and this server's clock.`,
      );
    }
    // The delivery header is unsigned, and a retry may carry a new time, so the id comes from the rest of the body.
    const { webhookTimestamp: _, ...payload } = z.record(z.string(), z.unknown()).parse(JSON.parse(body.toString()));
    const id = createHash("sha256").update(JSON.stringify(payload)).digest("hex");
    const change = Change.safeParse(payload).data;
    const rules = change?.type === "AgentSessionEvent" ? change.guidance : undefined;
    const guidance = rules?.map(({ body, origin }) => ({ from: origin.team?.name ?? "the workspace", body }));
    return { id, event: change && eventOf(change, ids), guidance };
  };
}
