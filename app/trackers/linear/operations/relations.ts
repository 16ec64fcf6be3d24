import { z } from "zod";
import { Done, operation, PAGE, PAGE_INFO, page, RELATION, Relation } from "../shapes.ts";

const WRITTEN = "id identifier url title description";
const Written = z.object({
  id: z.string(),
  identifier: z.string(),
  url: z.string(),
  title: z.string(),
  description: z.string().nullable(),
});
export type WrittenNode = z.infer<typeof Written>;
const Saved = z.object({ result: z.object({ success: z.literal(true), issue: Written }) });

export const relationOperations = {
  createChild: operation(
    `mutation CreateChild($input: IssueCreateInput!) { result: issueCreate(input: $input) { success issue { ${WRITTEN} } } }`,
    Saved,
  ),
  rewrite: operation(
    `mutation Rewrite($id: String!, $title: String!, $description: String!) {
      result: issueUpdate(id: $id, input: { title: $title, description: $description }) { success issue { ${WRITTEN} } }
    }`,
    Saved,
  ),
  written: operation(`query Written($id: String!) { issue(id: $id) { ${WRITTEN} } }`, z.object({ issue: Written })),
  relations: operation(
    `query Relations($id: String!, $after: String) {
      issue(id: $id) { inverseRelations(${PAGE}) { nodes { ${RELATION} } ${PAGE_INFO} } }
    }`,
    z.object({ issue: z.object({ inverseRelations: page(Relation) }) }),
  ),
  block: operation(
    `mutation Block($blocker: String!, $blocked: String!) {
      result: issueRelationCreate(input: { issueId: $blocker, relatedIssueId: $blocked, type: blocks }) { success }
    }`,
    Done,
  ),
  unblock: operation("mutation Unblock($id: String!) { result: issueRelationDelete(id: $id) { success } }", Done),
};
