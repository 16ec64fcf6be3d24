import type { Comment, Thread } from "../trackers/tracker.ts";
import type { LinearApi } from "./api.ts";
import { type CommentIds, GENERATIONS } from "./comment-ids.ts";
import { ignore } from "./failures.ts";
import { toLinearMarkdown } from "./markdown.ts";
import { type CommentNode, operations } from "./operations.ts";
import { toPerson } from "./people.ts";

export interface TicketOptions {
  api: LinearApi;
  ids: CommentIds;
  /** The UUID, which stays the same when a ticket moves to another team. */
  issueId: string;
}

const MAX_LENGTH = 60_000;
const EMOJI = { accepted: "+1", confused: "confused" };

export function linearThread({ api, ids, issueId }: TicketOptions): Thread {
  function toComment({ id, createdAt, editedAt, body, url, user }: CommentNode): Comment {
    const byLegion = user !== null && ids.isLegions(id, { issueId, authorId: user.id });
    return {
      id,
      position: createdAt,
      createdAt,
      body,
      url,
      author: toPerson(user),
      byLegion,
      edited: editedAt !== null,
    };
  }

  async function comments(): Promise<Comment[]> {
    const all = await api
      .all(operations.comments, { id: issueId }, ({ issue }) => issue.comments)
      .catch(ignore("gone"));
    return (all?.nodes ?? []).map(toComment).sort((a, b) => a.position - b.position);
  }

  async function find(key: string): Promise<Comment[]> {
    return (await comments()).filter(({ id, byLegion }) => byLegion && ids.hasKey(id, issueId, key));
  }

  async function post(key: string, markdown: string): Promise<Comment> {
    const place = { issueId, authorId: await api.viewerId() };
    const body = toLinearMarkdown(markdown);
    // A taken id is either this very comment, which `find` then returns, or one that has been deleted.
    for (let generation = 0; generation < GENERATIONS; generation++) {
      const [existing] = await find(key);
      if (existing) return existing;
      const id = ids.derive(place, key, generation);
      const created = await api.send(operations.createComment, { id, issueId, body }).catch(ignore("conflict"));
      if (created) return toComment(created.result.comment);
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
