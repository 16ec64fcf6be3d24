import { found, inputError } from "./errors.ts";
import { type Context, type Feature, PAYLOAD_FIELDS, payload } from "./feature.ts";
import { issueById } from "./issues.ts";
import { connection, connectionSdl, PAGE_ARGS } from "./paging.ts";
import type { Issue } from "./store.ts";

interface RelationInput {
  id?: string | null;
  issueId: string;
  relatedIssueId: string;
  type: string;
}

// Linear has no webhook for relations. Nor do they change an issue's `updatedAt` here, which is the harder case.
function create(_: unknown, { input }: { input: RelationInput }, { store }: Context) {
  const [issue, relatedIssue] = [issueById(store, input.issueId), issueById(store, input.relatedIssueId)];
  if (issue === relatedIssue) throw inputError("An issue cannot be related to itself");
  const issueRelation = { ...store.newEntity("IssueRelation", input.id), type: input.type, issue, relatedIssue };
  store.relations.push(issueRelation);
  return payload(store, { issueRelation });
}

function remove(_: unknown, { id }: { id: string }, { store }: Context) {
  const relation = store.relations.find((each) => each.id === id);
  store.relations.splice(store.relations.indexOf(found("IssueRelation", relation)), 1);
  return payload(store, { entityId: id });
}

function createProject(_: unknown, { input }: { input: { name: string } }, { store }: Context) {
  const project = { ...store.newEntity("Project"), name: input.name };
  store.projects.push(project);
  return payload(store, { project });
}

export const relations: Feature = {
  sdl: `
    enum IssueRelationType { blocks duplicate related similar }
    type IssueRelation { id: ID! type: String! issue: Issue! relatedIssue: Issue! }
    ${connectionSdl("IssueRelation")}
    input IssueRelationCreateInput { id: String issueId: String! relatedIssueId: String! type: IssueRelationType! }
    type IssueRelationPayload { ${PAYLOAD_FIELDS} issueRelation: IssueRelation! }
    type Project { id: ID! name: String! }
    input ProjectCreateInput { name: String! teamIds: [String!]! }
    type ProjectPayload { ${PAYLOAD_FIELDS} project: Project }
    extend type Issue {
      project: Project parent: Issue children(${PAGE_ARGS} filter: IssueFilter): IssueConnection!
      relations(${PAGE_ARGS}): IssueRelationConnection!
      inverseRelations(${PAGE_ARGS}): IssueRelationConnection!
    }
    extend type Mutation {
      issueRelationCreate(input: IssueRelationCreateInput!): IssueRelationPayload!
      issueRelationDelete(id: String!): DeletePayload!
      projectCreate(input: ProjectCreateInput!): ProjectPayload!
    }`,
  resolvers: {
    Issue: {
      children: connection((issue: Issue, { store }) => store.issues.filter(({ parent }) => parent === issue)),
      relations: connection((issue: Issue, { store }) => store.relations.filter((each) => each.issue === issue)),
      inverseRelations: connection((issue: Issue, { store }) =>
        store.relations.filter((each) => each.relatedIssue === issue),
      ),
    },
    Mutation: { issueRelationCreate: create, issueRelationDelete: remove, projectCreate: createProject },
  },
};
