import picomatch from "picomatch";
import { canWrite, type Pull, type Repo, type User } from "../state.ts";
import { baseTip, changesOf } from "./compare.ts";

const PLACES = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

function matches(pattern: string, path: string): boolean {
  const bare = pattern.replace(/^\/|\/$/g, "") || "**";
  const glob = /\/./.test(pattern) ? bare : `**/${bare}`;
  const globs = pattern.endsWith("/*") ? [glob] : [glob, `${glob}/**`];
  return picomatch.isMatch(path, globs, { dot: true });
}

/** For each changed file that has owners, those owners. The sandbox has no teams, so only users count. */
export function codeOwners(repo: Repo, pull: Pull): User[][] {
  const text = PLACES.map((path) => repo.git.text(baseTip(repo, pull), path)).find((file) => file !== undefined);
  if (!text) return [];
  const lines = text.split("\n").map((line) => line.replace(/#.*/, "").trim().split(/\s+/));
  return changesOf(repo, pull)
    .map(({ path }) => lines.findLast(([pattern]) => pattern && matches(pattern, path))?.slice(1) ?? [])
    .map((names) => names.flatMap((name) => repo.hub.users.get(name.slice(1).toLowerCase()) ?? []).filter(canWrite))
    .filter((owners) => owners.length > 0);
}
