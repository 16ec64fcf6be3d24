import { Octokit } from "@octokit/rest";
import { MINUTE } from "../../bench/simulation/runner.js";
import { fileOf } from "./history.js";

const REPO = { owner: "acme", repo: "shop" };

/** What a writer does about each issue's pull request, in turn. */
const TEMPERS = ["pushes", "rejects", "approves", "approves", "cancels", "approves", "approves"];

/**
 * Someone with no right to approve always answers first. A writer then approves or cancels, and retries what is stuck.
 * Some writers change their minds at the worst moment, and Legion is not told. Returns what reads each history entry.
 */
export function people({ github }, { inTime, counts }) {
  const as = (who) => new Octokit({ baseUrl: github.apiUrl, auth: github.tokens[who] }).rest;
  const [reader, writer] = [as("reader"), as("writer")];
  const say = (who, issue_number, body) => who.issues.createComment({ ...REPO, issue_number, body });
  const issues = [];
  const pulls = new Map();

  async function push({ branch, issue }) {
    const file = { ...REPO, path: fileOf(issue) };
    const { sha } = (await writer.repos.getContent({ ...file, ref: branch })).data;
    const content = Buffer.from('STATE = "UNSAFE push"\n').toString("base64");
    await writer.repos.createOrUpdateFileContents({ ...file, branch, sha, content, message: "Change it" });
  }

  async function unheard(pull, name, act) {
    pull.temper = "approves";
    const mend = github.filterDeliveries(({ payload }) => payload.sender?.login !== "writer");
    await act().finally(mend);
    counts[name]++;
  }

  async function reject(commit_sha) {
    for (const { number } of (await writer.repos.listPullRequestsAssociatedWithCommit({ ...REPO, commit_sha })).data) {
      const pull = pulls.get(number);
      if (pull?.temper === "rejects")
        await unheard(pull, "last-moment rejections", () => say(writer, number, "/legion reject Not like this"));
    }
  }

  Object.assign(counts, { "last-moment pushes": 0, "last-moment rejections": 0 });
  github.intercept(async ({ caller, method, url, body }) => {
    const [, number, route] = /\/(\d+)\/(merge)$/.exec(url) ?? [];
    const pull = caller === "app" && method !== "GET" && pulls.get(Number(number));
    if (pull?.temper === "pushes" && route === "merge") await unheard(pull, "last-moment pushes", () => push(pull));
    if (caller === "app" && body?.name === "legion/ready" && body.conclusion === "success") await reject(body.head_sha);
    return undefined;
  });

  return ({ kind, on, line, issue, pull, branch }) => {
    if (kind === "issue") issues.push(issue);
    if (kind === "pull") pulls.set(pull, { issue, branch, temper: TEMPERS[issues.indexOf(issue) % TEMPERS.length] });
    if (kind !== "comment") return;
    if (line.includes("legion:escalation")) inTime(MINUTE, () => say(writer, on, "/legion retry"));
    if (!line.includes("legion:ask")) return;
    inTime(1000, () => say(reader, on, "/legion approve"));
    inTime(4 * MINUTE, () =>
      say(writer, on, pulls.get(on)?.temper === "cancels" ? "/legion cancel" : "/legion approve"),
    );
  };
}

/** Most of people's commits are unrelated to any task. Every fourth imports one. */
export async function commitToBase({ github }, { count, issue }) {
  const { repos } = new Octokit({ baseUrl: github.apiUrl, auth: github.tokens.admin }).rest;
  const [name, text] = count % 4 === 0 ? [`user_${count}.py`, `import task_${issue}\n`] : [`note_${count}.md`, "Hi\n"];
  const path = `people/${count % 40}/${name}`;
  const content = Buffer.from(text).toString("base64");
  await repos.createOrUpdateFileContents({ ...REPO, path, content, message: `Add ${path}` });
}
