import { found } from "./errors.ts";
import { type Context, type Feature, type Optional, PAYLOAD_FIELDS, payload } from "./feature.ts";
import { filterSdl } from "./filters.ts";
import { archiveIssue, type CreateInput, createIssue, type UpdateInput, updateIssue } from "./issue-changes.ts";
import { connection, connectionSdl, PAGE_ARGS } from "./paging.ts";
import type { Change, Issue, Store, Team } from "./store.ts";

const FIELDS = `title: String description: String priority: Int stateId: String labelIds: [String!]
  assigneeId: String delegateId: String parentId: String projectId: String`;
const ISSUE_FILTER = `id: IssueIDComparator number: NumberComparator title: StringComparator
  description: NullableStringComparator priority: NullableNumberComparator
  delegate: NullableUserFilter team: TeamFilter state: WorkflowStateFilter labels: IssueLabelCollectionFilter`;

export function issueById(store: Store, id: string): Issue {
  const issue = store.issues.find((issue) => issue.id === id || issue.identifier === id.toUpperCase());
  return found("Issue", issue);
}

function update(context: Context, id: string, input: UpdateInput) {
  return payload(context.store, { issue: updateIssue(context, issueById(context.store, id), input) });
}

function archive(context: Context, id: string, options: Optional<{ trash: boolean }>) {
  return payload(context.store, { entity: archiveIssue(context, issueById(context.store, id), options) });
}

type LabelArgs = { id: string; labelId: string };

export const issues: Feature = {
  sdl: `
    type Issue {
      id: ID! identifier: String! number: Float! url: String! title: String! description: String priority: Float!
      createdAt: DateTime! updatedAt: DateTime! archivedAt: DateTime trashed: Boolean
      creator: User assignee: User delegate: User team: Team! state: WorkflowState! labelIds: [String!]!
      labels(${PAGE_ARGS} filter: IssueLabelFilter): IssueLabelConnection!
      history(${PAGE_ARGS}): IssueHistoryConnection!
      reactions: [Reaction!]! sharedAccess: IssueSharedAccess!
    }
    type IssueSharedAccess { isShared: Boolean! sharedWithUsers: [User!]! }
    type ActorBot { type: String! }
    type IssueHistory {
      id: ID! createdAt: DateTime! updatedAt: DateTime! actor: User actorId: String botActor: ActorBot
      addedLabels: [IssueLabel!] addedLabelIds: [String!] removedLabels: [IssueLabel!] removedLabelIds: [String!]
      fromState: WorkflowState toState: WorkflowState fromDelegate: User toDelegate: User
      toTitle: String updatedDescription: Boolean descriptionUpdatedBy: [User!]
    }
    ${connectionSdl("Issue")}
    ${connectionSdl("IssueHistory")}
    ${filterSdl("IssueFilter", ISSUE_FILTER)}
    ${filterSdl("NullableIssueFilter", "id: IssueIDComparator null: Boolean")}
    input IssueCreateInput { id: String teamId: String! ${FIELDS} }
    input IssueUpdateInput { ${FIELDS} addedLabelIds: [String!] removedLabelIds: [String!] }
    type IssuePayload { ${PAYLOAD_FIELDS} issue: Issue }
    type IssueArchivePayload { ${PAYLOAD_FIELDS} entity: Issue }
    extend type Team { issues(${PAGE_ARGS} filter: IssueFilter): IssueConnection! }
    extend type Query {
      issue(id: String!): Issue!
      issues(${PAGE_ARGS} filter: IssueFilter): IssueConnection!
    }
    extend type Mutation {
      issueCreate(input: IssueCreateInput!): IssuePayload!
      issueUpdate(id: String!, input: IssueUpdateInput!): IssuePayload!
      issueAddLabel(id: String!, labelId: String!): IssuePayload!
      issueRemoveLabel(id: String!, labelId: String!): IssuePayload!
      issueArchive(id: String!, trash: Boolean): IssueArchivePayload!
      issueDelete(id: String!): IssueArchivePayload!
    }`,
  resolvers: {
    Query: {
      issue: (_, { id }: { id: string }, { store }) => issueById(store, id),
      issues: connection((_, { store }) => store.issues),
    },
    Team: { issues: connection((team: Team, { store }) => store.issues.filter((issue) => issue.team === team)) },
    Issue: {
      reactions: () => [],
      sharedAccess: () => ({ isShared: false, sharedWithUsers: [] }),
      labelIds: (issue: Issue) => issue.labels.map(({ id }) => id),
      labels: connection((issue: Issue) => issue.labels),
      history: connection((issue: Issue) => issue.history),
    },
    IssueHistory: {
      actorId: (change: Change) => change.actor?.id,
      addedLabelIds: (change: Change) => change.addedLabels?.map(({ id }) => id),
      removedLabelIds: (change: Change) => change.removedLabels?.map(({ id }) => id),
    },
    Mutation: {
      issueCreate: (_, { input }: { input: CreateInput }, context) =>
        payload(context.store, { issue: createIssue(context, input) }),
      issueUpdate: (_, { id, input }: { id: string; input: UpdateInput }, context) => update(context, id, input),
      issueAddLabel: (_, { id, labelId }: LabelArgs, context) => update(context, id, { addedLabelIds: [labelId] }),
      issueRemoveLabel: (_, { id, labelId }: LabelArgs, context) => update(context, id, { removedLabelIds: [labelId] }),
      issueArchive: (_, args: { id: string; trash?: boolean | null }, context) => archive(context, args.id, args),
      issueDelete: (_, { id }: { id: string }, context) => archive(context, id, { trash: true }),
    },
  },
};
