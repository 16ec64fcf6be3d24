import type { RepoApi } from "../../github/app.ts";
import { githubBackground } from "../../github/background.ts";
import { unless } from "../../github/errors.ts";
import { canWrite } from "../../github/repository.ts";
import { githubThread, toIssue, toPerson } from "../../github/threads.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { Tracker } from "../tracker.ts";
import { githubRelations, movedTo } from "./relations.ts";

export function githubTracker(api: RepoApi, issue_number: number): Tracker {
  const { octokit } = api;
  const { issues } = octokit.rest;
  const issue = { ...api.repo, issue_number };
  return {
    ...githubThread(api, issue_number),
    relations: githubRelations(api, issue_number),
    async read() {
      const data = (await unless([404, 410], issues.get(issue)))?.data;
      const moved = data && (await movedTo(api, data));
      return moved
        ? { ...toIssue({ ...data, number: issue_number }), open: false, movedTo: moved }
        : data && toIssue(data);
    },
    async labelEvents() {
      const events = await octokit.paginate(issues.listEvents, { ...issue, per_page: 100 });
      return events.flatMap((event) =>
        event.event === "labeled" && "label" in event
          ? [
              {
                position: Number(event.id),
                at: Date.parse(event.created_at),
                label: event.label.name.toLowerCase(),
                by: toPerson(event.actor),
              },
            ]
          : [],
      );
    },
    async setLabels({ add, remove }) {
      for (const name of remove) await unless([404], issues.removeLabel({ ...issue, name }));
      if (add.length > 0) await issues.addLabels({ ...issue, labels: add });
    },
    async moveTo(stage) {
      if (stage === "done") await issues.update({ ...issue, state: "closed", state_reason: "completed" });
    },
    reopen: async () => void (await issues.update({ ...issue, state: "open", state_reason: "reopened" })),
    // GitHub links the two itself, from the closing keyword in the pull request's body.
    linkPull: async () => {},
  };
}

export const githubIssues: Feature = {
  name: "github",
  tracker: {
    open: (_services, api, ref) => githubTracker(api, Number(ref)),
    background: (_services, api) => githubBackground(api),
    identify: async (_services, api, person) =>
      (await canWrite(api, person)) ? { name: person.name, mayApprove: true } : undefined,
    notAllowed: "Only people with write access to this repository can direct Legion.",
  },
};
