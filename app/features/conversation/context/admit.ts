import { digest } from "../../../digest.ts";
import type { Service } from "../../../trackers/tracker.ts";
import type { Post } from "./posts.ts";

/** A moment at which someone with write access could see what had been written, and let it in. */
export interface Vouch {
  key: string;
  at: number;
  /** GitHub's times are whole seconds. Within one, a comment from this position on came afterwards. */
  before?: { service: Service; position: number };
}

/** The digest of each outsider's text, as it was first read under a vouch. */
export type Pins = Record<string, string>;

function isBefore(post: Post, { at, before }: Vouch): boolean {
  const isOrdered = before?.service === post.service && post.kind === "comment";
  const moment = post.service === "github" ? at - (at % 1000) : at;
  return post.createdAt <= at && (post.editedAt ?? 0) < moment && !(isOrdered && post.position >= before.position);
}

/** Whether an outsider's text is as it was when it was vouched for. It pins that text, for edits that no time shows. */
export function admits(post: Post, vouches: Vouch[], pins: Pins): boolean {
  const text = digest(post.title, post.body).slice(0, 16);
  return vouches.some((vouch) => {
    if (!isBefore(post, vouch)) return false;
    const key = `${vouch.key} ${post.id}`;
    pins[key] ??= text;
    return pins[key] === text;
  });
}

export function vouchOf(post: Post): Vouch {
  const before = post.kind === "comment" ? { service: post.service, position: post.position } : undefined;
  return { key: post.id, at: post.createdAt, before };
}

/**
 * What each writer's post points to, by id: a post that it links, the one that it replies to, and the latest of
 * a person whom it mentions. `posts` are oldest first, and `textOf` gives a post's visible text.
 */
export function pointers(posts: Post[], given: { isWriters(post: Post): boolean; textOf(post: Post): string }) {
  const anchor = ({ url }: Post) => url.slice(url.indexOf("#") + 1);
  const found = new Map<string, Vouch[]>();
  const earlier = new Map<string, Post>();
  for (const post of posts) {
    if (given.isWriters(post)) {
      const names = given.textOf(post).match(/#[\w-]+|(?<!\w)@[\w-]+/g) ?? [];
      for (const name of [...names, `thread ${post.thread}`]) {
        const target = earlier.get(name.toLowerCase());
        if (target) found.set(target.id, [...(found.get(target.id) ?? []), vouchOf(post)]);
      }
    }
    if (post.byLegion) continue;
    const names = [`#${anchor(post)}`, post.author && `@${post.author.name}`, `thread ${post.id}`];
    for (const name of names) if (name) earlier.set(name.toLowerCase(), post);
  }
  return found;
}
