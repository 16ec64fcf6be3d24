import { forbidden, found, inputError, invalidArgument } from "./errors.ts";
import { type Feature, type Optional, PAYLOAD_FIELDS, payload } from "./feature.ts";
import { filterSdl } from "./filters.ts";
import { teamById } from "./organization.ts";
import { connection, connectionSdl, PAGE_ARGS } from "./paging.ts";
import type { Label, Store, Team } from "./store.ts";

type LabelInput = { name: string } & Optional<{
  id: string;
  color: string;
  teamId: string;
  parentId: string;
  isGroup: boolean;
}>;

const LABEL_FILTER = "id: IDComparator name: StringComparator isGroup: BooleanComparator team: NullableTeamFilter";

function labelById(store: Store, id: string): Label {
  const label = store.labels.find((label) => label.id === id);
  return found("IssueLabel", label);
}

export function createLabel(store: Store, input: LabelInput): Label {
  const name = input.name.trim();
  if (!name) throw invalidArgument("name should not be empty");
  const team = input.teamId ? teamById(store, input.teamId) : undefined;
  const parent = input.parentId ? labelById(store, input.parentId) : undefined;
  if (parent && !parent.isGroup) throw inputError("The parent label is not a group");
  const rivals = store.labels.filter((label) => !team || !label.team || label.team === team);
  if (rivals.some((label) => label.name.toLowerCase() === name.toLowerCase())) throw inputError("duplicate label name");
  const look = { color: input.color ?? "#95a2b3", isGroup: input.isGroup ?? false };
  const label = { ...store.newEntity("IssueLabel", input.id), ...look, name, team, parent };
  store.labels.push(label);
  return label;
}

/** The labels with these ids, if one issue of the team may carry them all. */
export function applicableLabels(store: Store, team: Team, ids: string[]): Label[] {
  const chosen = [...new Set(ids)].map((id) => labelById(store, id));
  for (const label of chosen) {
    if (label.isGroup) throw inputError(`The label group ${label.name} cannot be applied to an issue`);
    if (label.team && label.team !== team) throw inputError(`The label ${label.name} belongs to another team`);
    if (label.parent && chosen.some((other) => other !== label && other.parent === label.parent)) {
      throw inputError(`The labels of the group ${label.parent.name} are exclusive`);
    }
  }
  return chosen;
}

export const labels: Feature = {
  sdl: `
    type IssueLabel { id: ID! name: String! color: String! isGroup: Boolean! team: Team parent: IssueLabel }
    ${connectionSdl("IssueLabel")}
    ${filterSdl("IssueLabelFilter", LABEL_FILTER)}
    ${filterSdl("IssueLabelCollectionFilter", `${LABEL_FILTER} some: IssueLabelFilter every: IssueLabelFilter`)}
    input IssueLabelCreateInput { id: String name: String! color: String teamId: String parentId: String isGroup: Boolean }
    type IssueLabelPayload { ${PAYLOAD_FIELDS} issueLabel: IssueLabel! }
    extend type Team { labels(${PAGE_ARGS} filter: IssueLabelFilter): IssueLabelConnection! }
    extend type Query { issueLabels(${PAGE_ARGS} filter: IssueLabelFilter): IssueLabelConnection! }
    extend type Mutation { issueLabelCreate(input: IssueLabelCreateInput!): IssueLabelPayload! }`,
  resolvers: {
    Query: { issueLabels: connection((_, { store }) => store.labels) },
    Team: { labels: connection((team: Team, { store }) => store.labels.filter((l) => !l.team || l.team === team)) },
    Mutation: {
      issueLabelCreate: (_, { input }: { input: LabelInput }, { store, viewer }) => {
        if (viewer.app && input.teamId) throw forbidden("You are not allowed to create labels in this team");
        return payload(store, { issueLabel: createLabel(store, input) });
      },
    },
  },
};
