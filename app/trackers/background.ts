import type { Comment, Person } from "./tracker.ts";

export interface LinkedIssue extends Pick<Comment, "body" | "url" | "author" | "createdAt" | "editedAt"> {
  key: string;
  title: string;
}

/** What surrounds one issue's text: who its authors are, and what it points to. */
export interface Background {
  /** The ids of those among these people who may direct Legion. */
  writers(people: Person[]): Promise<Set<string>>;
  /** The tracker's issues that a text refers to. */
  linksIn(text: string): string[];
  /** Undefined for one that is missing, or that this issue's readers may be unable to see. */
  linked(link: string): Promise<LinkedIssue | undefined>;
  /** Whether an address is one of the tracker's own uploads. No other is ever fetched. */
  isUpload(url: URL): boolean;
  /** `shownAt` is the page of the text that holds it. Undefined if it is refused, or larger than `maxBytes`. */
  download(upload: { url: URL; shownAt: string; maxBytes: number }): Promise<Buffer | undefined>;
  /** Whether someone who may not direct Legion made the last edit to one of these parts of an issue. */
  outsiderEdited?(ref: string, parts: { title: boolean; body: boolean }): Promise<boolean>;
  /** What the workspace and the team tell every agent. */
  guidance?(): Promise<{ from: string; body: string }[]>;
}

export const NO_BACKGROUND: Background = {
  writers: async () => new Set(),
  linksIn: () => [],
  linked: async () => undefined,
  isUpload: () => false,
  download: async () => undefined,
};

const TIMEOUT_MS = 10_000;

/** Follows no redirect, which could lead to any host. Throws only for what may pass. */
export async function fetchUpload(url: URL, given: { maxBytes: number; authorization?: string }) {
  const { maxBytes, authorization } = given;
  const headers = authorization ? { authorization } : undefined;
  const response = await fetch(url, { headers, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    if (response.status >= 500 || response.status === 429) throw new Error(`${url.host} answered ${response.status}.`);
    return undefined;
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
