import { z } from "zod";
import { read, write } from "../auth.ts";
import { type Act, findIssue, findLabel, setLabels } from "../issues.ts";
import { created, found, list, ok, Refusal, type Reply } from "../replies.ts";
import { input, limitedText, repoRoute } from "../router.ts";
import { labelShape } from "../shapes/issues.ts";
import { issueAct, LabelName, LabelNames } from "./issues.ts";

const Labels = z.union([LabelNames, z.object({ labels: LabelNames }).transform(({ labels }) => labels)]);
const NewLabel = z.object({
  name: LabelName,
  color: z
    .string()
    .regex(/^[0-9a-f]{6}$/i)
    .default("ededed"),
  description: limitedText(100).default(""),
});

function relabel(act: Act, names: string[]): Reply {
  setLabels(act, names);
  return ok(act.issue.labels.map((label) => labelShape(act.repo, label)));
}

export const labelRoutes = [
  repoRoute("GET /labels", read("issues"), ({ repo, url }) =>
    list(url, repo.labels, (label) => labelShape(repo, label)),
  ),

  repoRoute("GET /labels/{name}", read("issues"), ({ repo, param }) =>
    ok(labelShape(repo, found(findLabel(repo.labels, param("name"))))),
  ),

  repoRoute("POST /labels", write("issues"), (call) => {
    const { repo } = call;
    const label = { ...input(call, NewLabel), id: repo.hub.nextId() };
    if (findLabel(repo.labels, label.name))
      throw new Refusal(422, "Validation Failed", [{ resource: "Label", code: "already_exists", field: "name" }]);
    repo.labels.push(label);
    return created(labelShape(repo, label));
  }),

  repoRoute("GET /issues/{issue_number}/labels", read("issues"), ({ repo, url, param }) =>
    list(url, findIssue(repo, param("issue_number")).labels, (label) => labelShape(repo, label)),
  ),

  repoRoute("POST /issues/{issue_number}/labels", write("issues"), (call) => {
    const act = issueAct(call);
    return relabel(act, [...act.issue.labels.map(({ name }) => name), ...input(call, Labels)]);
  }),

  repoRoute("PUT /issues/{issue_number}/labels", write("issues"), (call) =>
    relabel(issueAct(call), input(call, Labels)),
  ),

  repoRoute("DELETE /issues/{issue_number}/labels/{name}", write("issues"), (call) => {
    const act = issueAct(call);
    const unwanted = findLabel(act.issue.labels, call.param("name"));
    if (!unwanted) throw new Refusal(404, "Label does not exist");
    return relabel(
      act,
      act.issue.labels.filter((label) => label !== unwanted).map(({ name }) => name),
    );
  }),
];
