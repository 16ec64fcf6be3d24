import { entry } from "./collections.ts";
import type { Git } from "./git.ts";
import type { History } from "./model.ts";

const RECENT_COMMITS = 1000;
const NONE: History = { head: "", shallow: false, paths: [], commits: [], renames: [] };

type Head = Pick<History, "head" | "shallow">;

/** `head` is empty where there is no repository, or no commit yet. */
export async function readHead(git: Git): Promise<Head> {
  const output = await git(["rev-parse", "--is-shallow-repository", "HEAD"]).catch(() => "");
  const [flag, head = ""] = String(output).split("\n");
  return { head, shallow: flag === "true" };
}

export async function readHistory(git: Git, { head, shallow }: Head, previous?: History): Promise<History> {
  if (!head) return NONE;
  try {
    // A shallow clone can be deepened while its head stays.
    if (previous?.head === head && !previous.shallow && !shallow) return previous;
    const log = (renames: string) =>
      git([
        ...["log", `--max-count=${RECENT_COMMITS}`, "--no-merges", "--no-show-signature", "--root", "--relative"],
        ...["--name-status", renames, "-z", "--format=>%P", head, "--", "."],
      ]);
    // A partial clone may lack the contents that finding renames needs.
    const output = await log("--find-renames").catch(() => log("--no-renames"));
    return { head, shallow, ...parseLog(String(output), shallow) };
  } catch {
    return NONE;
  }
}

function parseLog(output: string, shallow: boolean): Pick<History, "paths" | "commits" | "renames"> {
  const positions = new Map<string, number>();
  const latest = new Map<string, string>();
  const commits: number[][] = [];
  let commit: number[] | undefined;
  const fields = output.split("\0").values();
  for (const field of fields) {
    const status = field.trim();
    if (status.startsWith(">")) {
      // Where a shallow clone is cut off, a commit seems to add every file.
      commit = shallow && status === ">" ? undefined : [];
      if (commit) commits.push(commit);
    } else if (status) {
      const earlier = status.startsWith("R") ? fields.next().value : undefined;
      const name: string = fields.next().value ?? "";
      const path = latest.get(name) ?? name;
      if (earlier) latest.set(earlier, path);
      commit?.push(entry(positions, path, () => positions.size));
    }
  }
  return { paths: [...positions.keys()], commits, renames: [...latest] };
}
