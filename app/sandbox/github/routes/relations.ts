import { z } from "zod";
import { read, write } from "../auth.ts";
import { created, found, list, ok, Refusal } from "../replies.ts";
import { input, type RepoCall, repoRoute } from "../router.ts";
import { issueShape } from "../shapes/issues.ts";
import type { Issue } from "../state.ts";
import { issueAct } from "./issues.ts";

const MOST_SUB_ISSUES = 100;
const MOST_LEVELS = 8;
const MOST_BLOCKING = 50;

const levelOf = (issue: Issue): number => (issue.parent ? levelOf(issue.parent) + 1 : 1);

/** These routes take an issue's id, not its number. */
function issueById({ repo }: RepoCall, id: number): Issue {
  return found(repo.issues.find((issue) => issue.id === id && !repo.pulls.has(issue.number)));
}

function listing(path: string, related: (issue: Issue, all: Issue[]) => Issue[]) {
  return repoRoute(`GET /issues/{issue_number}/${path}`, read("issues"), (call) =>
    list(call.url, related(issueAct(call).issue, call.repo.issues), (issue) => issueShape(call.repo, issue)),
  );
}

export const relationRoutes = [
  listing("sub_issues", (issue, all) => all.filter((other) => other.parent === issue)),
  listing("dependencies/blocked_by", (issue) => issue.blockedBy ?? []),
  listing("dependencies/blocking", (issue, all) => all.filter((other) => other.blockedBy?.includes(issue))),

  repoRoute("GET /issues/{issue_number}/parent", read("issues"), (call) =>
    ok(issueShape(call.repo, found(issueAct(call).issue.parent))),
  ),

  repoRoute("POST /issues/{issue_number}/sub_issues", write("issues"), (call) => {
    const { repo, issue } = issueAct(call);
    const child = issueById(call, input(call, z.object({ sub_issue_id: z.int() })).sub_issue_id);
    if (child.parent || child === issue) throw new Refusal(422, "An issue may have only one parent");
    if (repo.issues.filter((other) => other.parent === issue).length >= MOST_SUB_ISSUES) {
      throw new Refusal(422, `A parent may have ${MOST_SUB_ISSUES} sub-issues`);
    }
    if (levelOf(issue) >= MOST_LEVELS) throw new Refusal(422, `Sub-issues may be nested ${MOST_LEVELS} levels deep`);
    child.parent = issue;
    return created(issueShape(repo, issue));
  }),

  repoRoute("POST /issues/{issue_number}/dependencies/blocked_by", write("issues"), (call) => {
    const { repo, issue } = issueAct(call);
    const blocker = issueById(call, input(call, z.object({ issue_id: z.int() })).issue_id);
    if (blocker === issue || issue.blockedBy?.includes(blocker))
      throw new Refusal(422, "That dependency cannot be added");
    const blocked = repo.issues.filter((other) => other.blockedBy?.includes(blocker));
    if (Math.max(issue.blockedBy?.length ?? 0, blocked.length) >= MOST_BLOCKING)
      throw new Refusal(422, `An issue may have ${MOST_BLOCKING} blocking relations each way`);
    issue.blockedBy = [...(issue.blockedBy ?? []), blocker];
    return created(issueShape(repo, issue));
  }),

  repoRoute("DELETE /issues/{issue_number}/dependencies/blocked_by/{issue_id}", write("issues"), (call) => {
    const { repo, issue } = issueAct(call);
    const blocker = found(issue.blockedBy?.find(({ id }) => id === Number(call.param("issue_id"))));
    issue.blockedBy = issue.blockedBy?.filter((other) => other !== blocker);
    return ok(issueShape(repo, issue));
  }),
];
