import { createHmac, timingSafeEqual } from "node:crypto";

/** How many comments one key can have in turn, each after the last was deleted. */
export const GENERATIONS = 256;

interface CommentPlace {
  issueId: string;
  authorId: string;
}

/**
 * Linear has no invisible text, so a comment's UUID is its mark:
 *
 *     kkkkkkkk-kkkk-4kgg-8sss-ssssssssssss     k: the key's hash   g: generation   s: seal
 *
 * The seal is a keyed hash of the rest, the issue and the author. Nobody can make one without the
 * secret, and an id that was seen is worth nothing on another issue or under another name.
 */
export class CommentIds {
  readonly #secret: string;

  constructor(secret: string) {
    this.#secret = secret;
  }

  derive(place: CommentPlace, key: string, generation: number): string {
    return this.#seal(place, this.#prefix(place.issueId, key) + generation.toString(16).padStart(2, "0"));
  }

  isLegions(id: string, place: CommentPlace): boolean {
    const given = Buffer.from(id);
    const expected = Buffer.from(this.#seal(place, id.slice(0, 18)));
    return given.length === expected.length && timingSafeEqual(given, expected);
  }

  hasKey(id: string, issueId: string, key: string): boolean {
    return id.startsWith(this.#prefix(issueId, key));
  }

  #prefix(issueId: string, key: string): string {
    const hash = this.#hash("comment key", issueId, key);
    return `${hash.slice(0, 8)}-${hash.slice(8, 12)}-4${hash.slice(12, 13)}`;
  }

  #seal({ issueId, authorId }: CommentPlace, head: string): string {
    const hash = this.#hash("comment seal", issueId, authorId, head);
    return `${head}-8${hash.slice(0, 3)}-${hash.slice(3, 15)}`;
  }

  // The secret also signs webhooks. Those are JSON objects and this is an array, so neither passes for the other.
  #hash(...parts: string[]): string {
    return createHmac("sha256", this.#secret).update(JSON.stringify(parts)).digest("hex");
  }
}
