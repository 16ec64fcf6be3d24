import { type Act, addIssue, announce, findLabel, record } from "./issues.ts";
import { repoShape } from "./shapes/accounts.ts";
import { issueShape } from "./shapes/issues.ts";
import type { Issue, Repo } from "./state.ts";

/** The issue gets a new number, takes its comments along, and keeps the labels that both repositories have. */
export function transferIssue(act: Act, to: Repo): Issue {
  const { repo, issue, actor } = act;
  const moved = addIssue(to, { title: issue.title, body: issue.body, user: issue.user });
  moved.labels = issue.labels.flatMap(({ name }) => findLabel(to.labels, name) ?? []);
  moved.events = [...issue.events];
  for (const comment of repo.comments.filter((each) => each.issue === issue)) {
    repo.comments.splice(repo.comments.indexOf(comment), 1);
    to.comments.push({ ...comment, issue: moved });
  }
  for (const other of repo.issues) other.blockedBy &&= other.blockedBy.filter((blocker) => blocker !== issue);
  issue.movedTo = { repo: to, issue: moved };
  const arrival = { repo: to, issue: moved, actor };
  record(arrival, "transferred");
  announce(act, "transferred", { changes: { new_issue: issueShape(to, moved), new_repository: repoShape(to) } });
  announce(arrival, "opened");
  return moved;
}
