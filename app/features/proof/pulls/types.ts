import { z } from "zod";
import { Text } from "../../../engine/config.ts";
import { type Entry, entries } from "../../../engine/ledger.ts";
import type { Finding } from "../finding.ts";

export const VERIFY_CHECK = "legion/verify";

/** The `service` of the tasks that judge other people's pull requests, and so the feature's name. */
export const PROOF = "proof";

export const VERIFY_KEYS = {
  verify: z
    .strictObject({
      authors: z.array(Text).default([]),
      fail_on: z.enum(["block", "explain"]).default("block"),
    })
    .prefault({}),
};

/** What the gates made of a commit. */
export interface Found {
  findings: Finding[];
  /** What `tdd` has shown, if nothing is held against it. */
  proved: string;
  /** Markdown: why the tests did not run. Nobody can accept that. */
  unrun?: string;
}

export interface Accepted {
  id: string;
  by: string;
  why: string;
}

/** One commit to judge. It is never "the head", which a fork's owner may move after a writer has looked. */
export interface Request {
  pull: number;
  sha: string;
  base: string;
  fork: boolean;
  /** The writer who asked for it. Without one, a fork's code does not run. */
  askedBy?: string;
  refactor?: boolean;
  accepted: Accepted[];
  /** An acceptance runs nothing again. */
  found?: Found;
  /** The serious findings that the pull request's last comment listed. */
  told?: string;
}

declare module "../../../engine/ledger.ts" {
  interface Start {
    verify?: Request;
  }
  interface Facts {
    verified: Found;
  }
}

declare module "../../../engine/snapshot.ts" {
  interface Facets {
    /** The last verdict on each other open pull request that has the same head. */
    twins: (sha: string) => { request: Request; found: Found }[];
  }
}

declare module "../../../engine/config.ts" {
  interface Config extends ValuesOf<typeof VERIFY_KEYS> {}
}

export const foundKey = (start: { key: string }) => `verified:${start.key}`;

/** The newest request takes the place of any before it. `found` is there once it has been answered. */
export function requestIn(ledger: Entry[]): { key: string; request: Request; found?: Found } | undefined {
  const start = entries(ledger, "start").at(-1);
  if (!start?.verify) return undefined;
  const found = entries(ledger, "verified").find(({ key }) => key === foundKey(start));
  return { key: start.key, request: start.verify, found };
}

/** GitHub shows an App's login with and without `[bot]`. */
export function isChosen(authors: string[], login: string): boolean {
  const plain = (name: string) => name.toLowerCase().replace(/^@|\[bot\]$/g, "");
  return authors.some((author) => author === "*" || plain(author) === plain(login));
}

/** Such a task is filed under its repository's id and its pull request's number. */
export const issueOf = (repo_id: number, pull: number) => ({
  service: PROOF,
  repo_id,
  issue_ref: `${repo_id} ${pull}`,
});

export const pullIn = (ref: string) => Number(ref.split(" ")[1]);
