import type { LinearApi } from "./api.ts";
import { operations } from "./operations.ts";
import type { LinearEvent, Prompt } from "./workspace.ts";

interface RawPrompt {
  id: string;
  sessionId: string;
  createdAt: number;
  content: { body?: string | null };
  signal?: string | null;
  sourceCommentId?: string | null;
  userId: string;
}

export function toPrompt({ id, sessionId, createdAt, content, signal, sourceCommentId, userId }: RawPrompt): Prompt {
  const comment = {
    // Linear files a message as a comment too. Under one id, it counts once.
    id: sourceCommentId ?? id,
    position: createdAt,
    createdAt,
    body: content.body ?? "",
    url: "",
    author: { id: userId, name: userId, bot: false },
    byLegion: false,
    edited: false,
  };
  return { id, sessionId, stop: signal === "stop", comment };
}

/** What people have written in Legion's sessions, or in these of them, oldest first. */
export async function readPrompts(
  api: LinearApi,
  { since, sessionIds }: { since: number; sessionIds?: string[] },
): Promise<Extract<LinearEvent, { kind: "prompt" }>[]> {
  const variables = { since: new Date(since).toISOString(), session: sessionIds && { in: sessionIds } };
  const { nodes } = await api.all(operations.prompts, variables, (reply) => reply.agentActivities);
  return nodes
    .sort((a, b) => a.createdAt - b.createdAt)
    .flatMap(({ agentSession: { id: sessionId, appUser, issue }, user, sourceComment, ...activity }) => {
      const prompt = toPrompt({ ...activity, sessionId, userId: user.id, sourceCommentId: sourceComment?.id });
      return appUser.isMe && issue ? [{ kind: "prompt", issueId: issue.id, prompt }] : [];
    });
}
