import { isDeepStrictEqual } from "node:util";
import { found, inputError, invalidArgument } from "./errors.ts";
import type { Context, Optional } from "./feature.ts";
import { applicableLabels } from "./labels.ts";
import { teamById } from "./organization.ts";
import { openSession } from "./sessions.ts";
import type { Issue, State, Store, Team } from "./store.ts";

type Fields = Optional<{
  title: string;
  description: string;
  priority: number;
  stateId: string;
  labelIds: string[];
  assigneeId: string;
  delegateId: string;
  parentId: string;
  projectId: string;
}>;
export type CreateInput = Fields & { id?: string | null; teamId: string };
export type UpdateInput = Fields & Optional<{ addedLabelIds: string[]; removedLabelIds: string[] }>;

function checkFields({ title, priority }: { title: string; priority: number }): void {
  if (!title.trim()) throw invalidArgument("title should not be empty");
  if (priority < 0 || priority > 4) throw invalidArgument("priority must be from 0 to 4");
}

/** With no id, the team's first state. */
function stateFor(store: Store, issue: { team: Team }, id: string | null | undefined): State {
  const { team } = issue;
  const match = store.states.find((state) => (id ? state.id === id : state.team === team));
  const state = found("WorkflowState", match);
  if (state.team !== team) throw inputError("The state belongs to another team");
  const isDuplicate = store.relations.some((each) => each.issue === issue && each.type === "duplicate");
  if (state.type === "duplicate" && !isDuplicate) throw inputError("The duplicate state needs a duplicate relation");
  return state;
}

/** An id that is left out keeps the present record, and null clears it. */
function linked<T extends { id: string }>(id: string | null | undefined, among: T[], present: T | undefined) {
  if (id === undefined) return present;
  return id === null
    ? undefined
    : found(
        id,
        among.find((record) => record.id === id),
      );
}

function linksOf(store: Store, input: Fields, issue?: Issue) {
  return {
    assignee: linked(input.assigneeId, store.users, issue?.assignee),
    delegate: linked(
      input.delegateId,
      store.users.filter(({ app }) => app),
      issue?.delegate,
    ),
    parent: linked(input.parentId, store.issues, issue?.parent),
    project: linked(input.projectId, store.projects, issue?.project),
  };
}

function webhookData(issue: Issue) {
  const { id, createdAt, updatedAt, number, identifier, url, title, description, priority, team, state } = issue;
  return {
    ...{ id, createdAt, updatedAt, number, identifier, url, title, description, priority },
    archivedAt: issue.archivedAt ?? null,
    trashed: issue.trashed ?? null,
    creatorId: issue.creator.id,
    assigneeId: issue.assignee?.id ?? null,
    delegateId: issue.delegate?.id ?? null,
    parentId: issue.parent?.id ?? null,
    projectId: issue.project?.id ?? null,
    teamId: team.id,
    team: { id: team.id, key: team.key, name: team.name },
    stateId: state.id,
    state: { id: state.id, name: state.name, type: state.type },
    labelIds: issue.labels.map((label) => label.id),
    labels: issue.labels.map(({ id, name, color }) => ({ id, name, color })),
  };
}

function announce(context: Context, action: "create" | "update" | "remove", issue: Issue, updatedFrom?: object): void {
  context.webhooks.emitChange(context, {
    type: "Issue",
    action,
    url: issue.url,
    data: webhookData(issue),
    updatedFrom,
  });
}

export function createIssue(context: Context, input: CreateInput): Issue {
  const { store, viewer } = context;
  const team = teamById(store, input.teamId);
  const fields = { title: input.title ?? "", description: input.description ?? null, priority: input.priority ?? 0 };
  checkFields(fields);
  const state = stateFor(store, { team }, input.stateId);
  const labels = applicableLabels(store, team, input.labelIds ?? []);
  const number = store.issues.filter((issue) => issue.team === team).length + 1;
  const identifier = `${team.key}-${number}`;
  const issue: Issue = {
    ...linksOf(store, input),
    ...store.newEntity("Issue", input.id),
    ...{ ...fields, number, identifier, team, state, labels },
    url: `https://linear.example/${store.organization.urlKey}/issue/${identifier}`,
    creator: viewer,
    history: [],
    comments: [],
    attachments: [],
  };
  store.issues.push(issue);
  announce(context, "create", issue);
  if (issue.delegate === store.agent) openSession(context, issue);
  return issue;
}

function labelIdsAfter(issue: Issue, { labelIds, addedLabelIds, removedLabelIds }: UpdateInput): string[] {
  if (labelIds && (addedLabelIds || removedLabelIds)) {
    throw invalidArgument("labelIds cannot be combined with addedLabelIds or removedLabelIds");
  }
  const kept = issue.labels.map(({ id }) => id).filter((id) => !removedLabelIds?.includes(id));
  return labelIds ?? [...kept, ...(addedLabelIds ?? [])];
}

function missingFrom<T>(others: T[], items: T[]): T[] | undefined {
  const missing = items.filter((item) => !others.includes(item));
  return missing.length > 0 ? missing : undefined;
}

export function updateIssue(context: Context, issue: Issue, input: UpdateInput): Issue {
  const { store, viewer } = context;
  const next = {
    ...linksOf(store, input, issue),
    title: input.title ?? issue.title,
    description: input.description === undefined ? issue.description : input.description,
    priority: input.priority ?? issue.priority,
    state: input.stateId ? stateFor(store, issue, input.stateId) : issue.state,
    labels: applicableLabels(store, issue.team, labelIdsAfter(issue, input)),
  };
  checkFields(next);
  const after = webhookData({ ...issue, ...next });
  const oldValues = Object.entries(webhookData(issue)).filter(
    ([key, value]) => key !== "state" && key !== "labels" && !isDeepStrictEqual(value, Reflect.get(after, key)),
  );
  if (oldValues.length === 0) return issue;

  const moved = next.state !== issue.state;
  const handed = next.delegate !== issue.delegate;
  const rewritten = next.description !== issue.description;
  issue.history.push({
    ...store.newEntity("IssueHistory"),
    actor: context.byRule ? undefined : viewer,
    botActor: context.byRule ? { type: "workflow" } : undefined,
    addedLabels: missingFrom(issue.labels, next.labels),
    removedLabels: missingFrom(next.labels, issue.labels),
    fromState: moved ? issue.state : undefined,
    toState: moved ? next.state : undefined,
    fromDelegate: handed ? issue.delegate : undefined,
    toDelegate: handed ? next.delegate : undefined,
    toTitle: next.title === issue.title ? undefined : next.title,
    updatedDescription: rewritten,
    descriptionUpdatedBy: rewritten ? [viewer] : undefined,
  });
  const updatedFrom = { ...Object.fromEntries(oldValues), updatedAt: issue.updatedAt };
  Object.assign(issue, next, { updatedAt: store.timestamp() });
  announce(context, "update", issue, updatedFrom);
  if (handed && issue.delegate === store.agent) openSession(context, issue);
  return issue;
}

/** An archived or trashed issue leaves lists, and can still be read by its id. */
export function archiveIssue(context: Context, issue: Issue, { trash }: Optional<{ trash: boolean }>): Issue {
  issue.updatedAt = context.store.timestamp();
  issue.archivedAt ??= issue.updatedAt;
  if (trash) issue.trashed = true;
  announce(context, "remove", issue);
  return issue;
}
