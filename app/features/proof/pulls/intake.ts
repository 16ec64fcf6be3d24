import { digest } from "../../../digest.ts";
import { recorded } from "../../../engine/ledger.ts";
import type { RepoApi } from "../../../github/app.ts";
import { unless } from "../../../github/errors.ts";
import { branchTip } from "../../../github/repository.ts";
import { handToTask } from "../../../runtime/commands/receive.ts";
import type { Command, Feature } from "../../../runtime/feature.ts";
import type { Services } from "../../../runtime/services.ts";
import { filedApart, trackerService } from "../../../runtime/trackers.ts";
import type { Visit } from "../../../runtime/visit/context.ts";
import { loadLedger } from "../../../store/ledger.ts";
import { saveRepository } from "../../../store/repositories.ts";
import { latestTask, startTask } from "../../../store/tasks.ts";
import { code } from "../../../text/inert.ts";
import { clip } from "../../../text/shorten.ts";
import { visibleText } from "../../../text/visible.ts";
import { shortSha } from "../../../text/words.ts";
import { parseAcceptance } from "../accept.ts";
import { reportKey, seriousIn } from "./step.ts";
import { isChosen, issueOf, PROOF, pullIn, type Request, requestIn, VERIFY_CHECK } from "./types.ts";
import { AGAIN } from "./wording.ts";

// A pull request's verification is a task filed apart, so a review or a fix of the same pull request can run beside it.

async function lastRequest({ db }: Services, api: RepoApi, pull: number) {
  const task = await latestTask(db, issueOf(api.id, pull));
  return task && requestIn(await loadLedger(db, task.id));
}

async function begin(services: Services, given: { api: RepoApi; trigger: string; by: string; request: Request }) {
  const { api, trigger, by, request } = given;
  const fact = { kind: "start", trigger: "command", by, errand: "verify", verify: request } as const;
  const id = await startTask(services.db, {
    issue: issueOf(api.id, request.pull),
    trigger,
    fact,
    now: services.clock.now(),
  });
  await services.wake(id ? [id] : []);
}

async function openPull({ octokit, repo }: RepoApi, pull_number: number) {
  const pull = (await unless([404], octokit.rest.pulls.get({ ...repo, pull_number })))?.data;
  return pull?.state === "open" ? pull : undefined;
}

export async function readTwins(visit: Visit, sha: string) {
  const { db, api, task } = visit;
  const others = await db
    .selectFrom("tasks")
    .innerJoin("ledger", "ledger.task_id", "tasks.id")
    .select("issue_ref")
    .distinct()
    .where("service", "=", PROOF)
    .where("repo_id", "=", api.id)
    .where("issue_ref", "!=", task.issue_ref)
    .where("fact", "like", `%"sha":"${sha}"%`)
    .execute();
  const twins = [];
  for (const { issue_ref } of others) {
    const { request, found } = (await lastRequest(visit, api, pullIn(issue_ref))) ?? {};
    if (found && request?.sha === sha && (await openPull(api, request.pull))) twins.push({ request, found });
  }
  return twins;
}

type OpenPull = NonNullable<Awaited<ReturnType<typeof openPull>>>;
type Last = Awaited<ReturnType<typeof lastRequest>>;

/** An acceptance names one finding, and outlives later commits. */
function requestFor(api: RepoApi, pull: OpenPull, last: Last): Request {
  return {
    pull: pull.number,
    sha: pull.head.sha,
    base: pull.base.ref,
    // A fork that was deleted has no repository.
    fork: pull.head.repo?.id !== api.id,
    accepted: last?.request.accepted ?? [],
    told: last?.found ? seriousIn(last.found) : last?.request.told,
  };
}

export const verifyCommand: Command = {
  name: "verify",
  options: ["--refactor"],
  help: "Runs the integrity and tdd gates on this pull request, whoever wrote it.",
  needsRepository: true,

  async run(services, { origin: { api, onPull, issue_ref }, comment, argument, by }) {
    if (!onPull) return `Say ${AGAIN} on a pull request.`;
    const pull = await openPull(api, Number(issue_ref));
    if (!pull) return "This pull request is closed.";
    if (pull.user.login === api.legion)
      return "This is Legion's own pull request, which the gates of its pipeline judge. `/legion why` says how it stands.";
    const request = requestFor(api, pull, await lastRequest(services, api, pull.number));
    // A review may be submitted long after its commit was read.
    const isUnread = Boolean(comment.reviewedSha) && comment.reviewedSha !== request.sha;
    if (request.fork && (isUnread || Date.parse(pull.head.repo?.pushed_at ?? "") > comment.createdAt))
      return `The fork was pushed to after you asked, so nothing has run. Read ${shortSha(request.sha)}, and say ${AGAIN} again.`;
    // Phones turn two hyphens into a dash.
    const refactor = /^(--|[–—])?refactor\b/.test(argument.trim());
    await begin(services, {
      api,
      trigger: `comment:${comment.id}`,
      by,
      request: { ...request, askedBy: by, refactor },
    });
    return `The gates are at work on ${shortSha(request.sha)}.`;
  },
};

/** On a pull request that has been verified, it is that verdict which an acceptance changes. */
export const accept: Command["run"] = async (services, given) => {
  const { origin, comment, by } = given;
  const last = origin.onPull ? await lastRequest(services, origin.api, Number(origin.issue_ref)) : undefined;
  if (!last) return handToTask(services, given);
  const { request, found = request.found } = last;
  if (!found) return "The gates are still at work here. Say that again once they have reported.";
  const { ids, why } = parseAcceptance(visibleText(given.argument));
  const unknown = ids.find((id) => !found.findings.some((one) => one.id === id));
  if (unknown !== undefined) return `The gates have found nothing with the id ${code(clip(unknown, 40))}.`;
  if (why === "") return "That was not accepted, because it gives no reason.";
  const accepted = [...request.accepted, ...ids.map((id) => ({ id, by, why }))];
  const trigger = `comment:${comment.id}`;
  await begin(services, { api: origin.api, trigger, by, request: { ...request, askedBy: by, accepted, found } });
  return undefined;
};

export const verifyPulls = {
  tracker: {
    // Commands come through GitHub's own tracker, which checks their authors.
    identify: async () => undefined,
    notAllowed: "",
    open: (services, api, ref) => filedApart(trackerService(services, "github").open(services, api, `${pullIn(ref)}`)),
  },

  /** Each head of a chosen author's pull request is judged unasked. */
  async onSignal(services, signal, task) {
    if (signal.kind !== "changed" || !("repo" in signal.subject) || !signal.subject.isPull) return false;
    const { repo, number } = signal.subject;
    const isLegions = task !== undefined && task.issue_ref !== String(number);
    if (isLegions) return false;
    const api = await services.github.repo(repo);
    const loaded = await services.defaultBranches.config(api, (await services.defaultBranches.read(api)).sha);
    const authors = loaded.ok ? loaded.config.verify.authors : [];
    const pull = authors.length > 0 ? await openPull(api, number) : undefined;
    if (!pull || pull.draft || pull.user.login === api.legion || !isChosen(authors, pull.user.login)) return false;
    await saveRepository(services.db, repo, services.clock.now());
    const last = await lastRequest(services, api, number);
    const request = requestFor(api, pull, last);
    if (last?.request.sha !== request.sha || last.request.base !== request.base)
      await begin(services, { api, trigger: `head:${digest(request, last?.key)}`, by: pull.user.login, request });
    return false;
  },

  // While the config cannot be read there is no telling who is chosen. A member must still be able to mend it.
  judges: ({ author, isMember }, config) =>
    (config ? isChosen(config.verify.authors, author) : !isMember) ? [VERIFY_CHECK] : [],

  async onWorld({ api, db, task }, world) {
    const request = task.service === PROOF ? requestIn(await loadLedger(db, task.id))?.request : undefined;
    if (!request) return world;
    const { repo } = world;
    const tip = request.base === repo.defaultBranch ? repo.trustedSha : await branchTip(api, request.base);
    return { ...world, head: request.sha, repo: tip ? { ...repo, base: request.base, sha: tip } : repo };
  },

  /** A request that came as its task was ending gets a task of its own. */
  async afterVisit(visit) {
    const { api, db, task } = visit;
    if (task.service !== PROOF || task.state !== "finished") return;
    const ledger = await loadLedger(db, task.id);
    const last = requestIn(ledger);
    if (!last || recorded(ledger, reportKey(last.key)) || (await latestTask(db, task))?.id !== task.id) return;
    await begin(visit, { api, trigger: `again:${task.id}`, by: last.request.askedBy ?? "", request: last.request });
  },
} satisfies Partial<Feature>;
