import type { Db } from "../../store/schema.ts";
import type { Comment, Manner, Thread } from "../tracker.ts";
import { activitiesOf } from "./activities.ts";
import type { LinearApi } from "./api.ts";
import { type CommentIds, GENERATIONS } from "./comment-ids.ts";
import { ignore } from "./failures.ts";
import { toLinearMarkdown } from "./markdown.ts";
import { operations } from "./operations.ts";
import { currentSession } from "./sessions.ts";
import type { CommentNode } from "./shapes.ts";
import { toPerson } from "./shapes.ts";

export interface TicketOptions {
  api: LinearApi;
  ids: CommentIds;
  /** Where agent sessions are kept. Absent with an API key, which has none. */
  sessions?: Db;
  /** The UUID, which stays the same when a ticket moves to another team. */
  issueId: string;
}

const MAX_LENGTH = 60_000;
const EMOJI = { accepted: "+1", confused: "confused" };

export function toComment(node: CommentNode, { ids, issueId }: Pick<TicketOptions, "ids" | "issueId">): Comment {
  const { id, createdAt, editedAt, body, url, user, parent } = node;
  return {
    id,
    position: createdAt,
    createdAt,
    body,
    url,
    author: toPerson(user),
    byLegion: user !== null && ids.isLegions(id, { issueId, authorId: user.id }),
    edited: editedAt !== null,
    editedAt: editedAt ?? undefined,
    parentId: parent?.id,
  };
}

export function linearThread(options: TicketOptions): Thread {
  const { api, ids, issueId, sessions } = options;
  const activities = activitiesOf(options);
  const session = async () => sessions && currentSession(sessions, issueId);

  async function comments(): Promise<Comment[]> {
    const all = await api
      .all(operations.comments, { id: issueId }, ({ issue }) => issue.comments)
      .catch(ignore("gone"));
    return (all?.nodes ?? []).map((node) => toComment(node, options)).sort((a, b) => a.position - b.position);
  }

  async function find(key: string): Promise<Comment[]> {
    const found = (await comments()).filter(({ id, byLegion }) => byLegion && ids.hasKey(id, issueId, key));
    return found.length === 0 && (await session()) ? activities.find(key) : found;
  }

  async function post(key: string, markdown: string, manner?: Manner): Promise<Comment> {
    const place = { issueId, authorId: await api.viewerId() };
    const body = toLinearMarkdown(markdown);
    const sessionId = manner && (await session())?.id;
    // A taken id is either this very comment, which `find` then returns, or one that has been deleted.
    for (let generation = 0; generation < GENERATIONS; generation++) {
      const [existing] = await find(key);
      if (existing) return existing;
      // Linear shows such an activity as a comment too, so it takes the comment's place.
      const said = manner && sessionId && (await activities.say(sessionId, key, { ...manner, body: markdown }));
      if (said) return said;
      if (sessionId && generation === 0) continue;
      const id = ids.derive(place, key, generation);
      const created = await api.send(operations.createComment, { id, issueId, body }).catch(ignore("conflict"));
      if (created) return toComment(created.result.comment, options);
    }
    throw new Error(`Legion's "${key}" comment was deleted ${GENERATIONS} times, and will not be posted again.`);
  }

  return {
    service: "linear",
    maxLength: MAX_LENGTH,
    comments,
    find,
    post,
    async edit(id, _key, markdown) {
      const body = toLinearMarkdown(markdown);
      return (await api.send(operations.editComment, { id, body }).catch(ignore("gone"))) !== undefined;
    },
    async remove(id) {
      await api.send(operations.deleteComment, { id }).catch(ignore("gone"));
    },
    async react(id, reaction) {
      const emoji = EMOJI[reaction];
      const viewerId = await api.viewerId();
      const reply = await api.send(operations.reactions, { id }).catch(ignore("gone"));
      if (!reply || reply.comment.reactions.some((each) => each.emoji === emoji && each.user?.id === viewerId)) return;
      await api.send(operations.react, { commentId: id, emoji }).catch(ignore("gone")).catch(ignore("conflict"));
    },
  };
}
