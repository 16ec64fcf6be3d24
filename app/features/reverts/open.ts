import { type Entry, entries } from "../../engine/ledger.ts";
import { messageOf, UserError } from "../../errors.ts";
import { isRefusal, unless } from "../../github/errors.ts";
import { findPull, readPull } from "../../github/pulls.ts";
import { branchTip } from "../../github/repository.ts";
import { recordFact, threadOf, type Visit } from "../../runtime/visit/context.ts";
import { loadQueue } from "../../store/merge-queue.ts";
import { startTask } from "../../store/tasks.ts";
import { code, inertLine } from "../../text/inert.ts";
import { paragraphs } from "../../text/words.ts";
import { replyOnce } from "../../trackers/tracker.ts";
import { readOwnIdentity } from "../implement/authorship.ts";
import { readMerge } from "../landing/merged.ts";
import { writeRevert } from "./github.ts";
import { UNDOES } from "./types.ts";
import { link, notOpenedComment, openedComment, revertBody, revertLine, revertTitle, whomToTell } from "./wording.ts";

export const answerKey = ({ key }: { key: string }) => `answered:${key}`;

interface Request {
  wanted: Entry<"revertWanted">;
  ledger: Entry[];
  base: string;
}

/** Opens the revert of the visited task's merge, or says why not. A second try finds what the first has done. */
export async function answerRequest(visit: Visit, request: Request): Promise<void> {
  const { api, task } = visit;
  const { wanted, ledger, base } = request;
  const pull = await readPull(api, task.pull_number ?? 0);
  const said = { ...wanted, pull, base, whom: whomToTell(task, entries(ledger, "start")[0]?.by ?? "") };
  const opened = await openRevert(visit, request, pull).catch((error) => {
    if (!isRefusal(error)) throw error;
    if (error instanceof UserError) return { problem: error.message };
    return { problem: `GitHub refused it: ${inertLine(messageOf(error))} Use the Revert button on ${link(pull)}.` };
  });
  const body =
    "problem" in opened ? notOpenedComment({ ...said, ...opened }) : openedComment({ ...said, revert: opened });
  // A locked conversation must not keep the request open.
  await unless([403, 404], replyOnce(threadOf(visit, wanted.thread), `reply:${wanted.key}:${pull.number}`, body));
  await recordFact(visit, answerKey(wanted), {
    kind: "revertOpened",
    pull: "number" in opened ? opened.number : undefined,
  });
}

async function openRevert(
  visit: Visit,
  { wanted, ledger, base }: Request,
  pull: { number: number; url: string; title: string },
): Promise<{ number: number; url: string }> {
  const { api, db, task, clock, defaultBranches } = visit;
  const earlier = entries(ledger, "revertOpened").flatMap((one) => one.pull ?? []);
  const last = earlier.length > 0 ? await readPull(api, earlier.at(-1) ?? 0) : undefined;
  if (last && last.state !== "closed")
    throw new UserError(`It has one already, which is ${last.state}: ${link(last)}.`);
  const loaded = await defaultBranches.config(api, (await defaultBranches.read(api)).trustedSha);
  if (!loaded.ok) throw new UserError(`Mend ${code(loaded.path)}, which is invalid, and say \`/legion revert\`.`);
  const { branch_prefix, sign_off } = loaded.config;

  // The branch of a revert that was closed may hold people's commits.
  const branch = `${branch_prefix}revert-${pull.number}${earlier.length > 0 ? `-${earlier.length + 1}` : ""}`;
  const { commit } = await readMerge(api, pull.number);
  const { by, why, checks, log, holdsFor } = wanted;
  let number = await findPull(api, branch);
  let sha: string | undefined;
  if (number) {
    const { data } = await api.octokit.rest.pulls.listCommits({ ...api.repo, pull_number: number, per_page: 1 });
    sha = data[0]?.author?.login === api.legion ? data[0].sha : undefined;
    if (!sha) throw new UserError(`Someone else's work is on the branch ${code(branch)}, in #${number}.`);
  } else {
    const tip = await branchTip(api, base);
    if (!tip) throw new UserError(`The branch ${code(base)} is gone.`);
    const title = revertTitle(pull.title);
    const signer = sign_off === true ? await readOwnIdentity(api) : sign_off;
    const message = paragraphs(title, revertLine(commit), signer && `Signed-off-by: ${signer}`);
    sha = await writeRevert(api, { branch, tip, pull: pull.number, commit, message });
    if (!sha) throw new UserError(`${code(base)} holds nothing of that change any more.`);
    const body = revertBody({ ...wanted, pull, commit, holds: holdsFor.length > 0 });
    number = (await api.octokit.rest.pulls.create({ ...api.repo, head: branch, base, title, body })).data.number;
  }

  // The revert is a task of its own, filed under its pull request. Another tracker's names mean nothing there.
  const requester = task.service === "github" ? (by ?? entries(ledger, "start")[0]?.by) : undefined;
  const undoing = { by, why, checks, log, holdsFor, task: task.id, pull: pull.number, commit, sha };
  const id = await startTask(db, {
    issue: { service: "github", repo_id: task.repo_id, issue_ref: String(number) },
    trigger: "revert",
    fact: { kind: "start", trigger: "command", by: requester ?? api.legion, base },
    facts: { [UNDOES]: { kind: "undoes", ...undoing } },
    adopts: { pull_number: number, branch },
    now: clock.now(),
  });
  await visit.wake([...(id ? [id] : []), ...(await loadQueue(db, task)).map((queued) => queued.id)]);
  return readPull(api, number);
}
