import { z } from "zod";
import { HOUR, MINUTE } from "../../../clock.ts";
import { moderates, read, takePart } from "../auth.ts";
import {
  type Act,
  addIssue,
  announce,
  announceLabel,
  close,
  edit,
  ensureLabel,
  findIssue,
  findLabel,
  reopen,
  setLabels,
} from "../issues.ts";
import { reopenPull } from "../pulls/lifecycle.ts";
import { created, invalid, list, ok, Refusal } from "../replies.ts";
import { BodyText, type Call, input, limitedText, type RepoCall, repoRoute } from "../router.ts";
import { eventShape, issueShape } from "../shapes/issues.ts";
import { type Issue, isoSeconds, type User } from "../state.ts";

export const Title = limitedText(256).refine((text) => text.trim() !== "", "cannot be blank");
export const LabelName = limitedText(50).refine((text) => text.trim() !== "", "cannot be blank");
export const LabelNames = z.array(z.union([LabelName, z.object({ name: LabelName }).transform(({ name }) => name)]));

const NewIssue = z.object({ title: Title, body: BodyText.nullish(), labels: LabelNames.optional() });
const IssueUpdate = NewIssue.partial().extend({
  state: z.enum(["open", "closed"]).optional(),
  state_reason: z.enum(["completed", "not_planned", "duplicate", "reopened"]).nullish(),
});

export function issueAct({ repo, param, actor }: RepoCall): Act {
  return { repo, issue: findIssue(repo, param("issue_number")), actor: actor() };
}

export function requireAuthor({ caller, actor }: RepoCall, author: User): void {
  if (actor() !== author && !moderates(caller)) throw new Refusal(403, "Must have write access to the repository");
}

export function inState({ query }: Call, issue: Issue): boolean {
  return [issue.state, "all"].includes(query("state") ?? "open");
}

export function updatedSince({ query }: Call): (item: { updatedAt: string }) => boolean {
  const since = Date.parse(query("since") ?? "1970-01-01");
  if (Number.isNaN(since)) throw new Refusal(422, "The since parameter needs to be in ISO 8601 format");
  const second = isoSeconds(since);
  return ({ updatedAt }) => updatedAt >= second;
}

/** Applies `sort` and `direction` to items that are in order of creation. */
export function sorted<T extends { updatedAt: string }>({ query }: Call, items: T[], direction: "asc" | "desc"): T[] {
  const rising = query("sort") === "updated" ? items.toSorted((a, b) => a.updatedAt.localeCompare(b.updatedAt)) : items;
  return (query("direction") ?? direction) === "desc" ? rising.toReversed() : rising;
}

/** As one user measured it. */
const ISSUES_WITHIN = [
  { ms: MINUTE, most: 20 },
  { ms: HOUR, most: 150 },
];

function refuseHaste({ hub, caller, repo }: RepoCall): void {
  if (hub.unlimited || caller.kind !== "installation") return;
  const own = repo.issues.filter(({ user, number }) => user === caller.user && !repo.pulls.has(number));
  if (ISSUES_WITHIN.some(({ ms, most }) => Date.parse(own.at(-most)?.createdAt ?? "") > hub.clock.now() - ms))
    throw invalid("Issue", "was submitted too quickly");
}

export const issueRoutes = [
  repoRoute("POST /issues", takePart("issues"), (call) => {
    const { repo } = call;
    const { title, body, labels = [] } = input(call, NewIssue);
    refuseHaste(call);
    const issue = addIssue(repo, { title, body: body || null, user: call.actor() });
    // Labels from someone without write access are dropped without an error.
    if (moderates(call.caller)) issue.labels = [...new Set(labels.map((name) => ensureLabel(repo, name)))];
    const act = { repo, issue, actor: call.actor() };
    announce(act, "opened");
    for (const label of issue.labels) announceLabel(act, "labeled", label);
    return created(issueShape(repo, issue));
  }),

  repoRoute("GET /issues", read("issues"), (call) => {
    const { repo, query } = call;
    const labels = query("labels")?.split(",").filter(Boolean) ?? [];
    const issues = repo.issues
      .filter((issue) => !issue.movedTo && inState(call, issue))
      .filter(updatedSince(call))
      .filter((issue) => labels.every((name) => findLabel(issue.labels, name.trim())))
      .filter((issue) => [undefined, issue.user.login].includes(query("creator")));
    return list(call.url, sorted(call, issues, "desc"), (issue) => issueShape(repo, issue));
  }),

  repoRoute("GET /issues/{issue_number}", read("issues"), ({ repo, param }) =>
    ok(issueShape(repo, findIssue(repo, param("issue_number")))),
  ),

  repoRoute("PATCH /issues/{issue_number}", takePart("issues"), (call) => {
    const act = issueAct(call);
    requireAuthor(call, act.issue.user);
    const update = input(call, IssueUpdate);
    const pull = act.repo.pulls.get(act.issue.number);
    if (update.state === "open") {
      if (pull) reopenPull({ ...act, pull });
      else reopen(act);
    }
    edit(act, update);
    if (update.labels && moderates(call.caller)) setLabels(act, update.labels);
    if (update.state === "closed") close(act, { reason: update.state_reason });
    return ok(issueShape(act.repo, act.issue));
  }),

  repoRoute("GET /issues/{issue_number}/events", read("issues"), ({ repo, url, param }) =>
    list(url, findIssue(repo, param("issue_number")).events, (event) => eventShape(repo, event)),
  ),
];
