import { found } from "./errors.ts";
import type { Feature } from "./feature.ts";
import { filterSdl } from "./filters.ts";
import { connection, connectionSdl, PAGE_ARGS } from "./paging.ts";
import type { Store, Team, User } from "./store.ts";

const TEAM_FILTER = "id: IDComparator key: StringComparator name: StringComparator";

export function teamById(store: Store, id: string): Team {
  const team = store.teams.find((team) => team.id === id || team.key === id);
  return found("Team", team);
}

export const organization: Feature = {
  sdl: `
    type Organization { id: ID! name: String! urlKey: String! facets: [Facet!]! }
    type Facet { id: ID! }
    type User {
      id: ID! name: String! displayName: String! email: String!
      active: Boolean! admin: Boolean! guest: Boolean! app: Boolean! isMe: Boolean!
    }
    type Team {
      id: ID! key: String! name: String! facets: [Facet!]!
      states(${PAGE_ARGS} filter: WorkflowStateFilter): WorkflowStateConnection!
    }
    type WorkflowState { id: ID! name: String! type: String! position: Float! team: Team! }
    ${["User", "Team", "WorkflowState"].map(connectionSdl).join("\n")}
    ${filterSdl("UserFilter", "id: IDComparator name: StringComparator email: StringComparator")}
    ${filterSdl("NullableUserFilter", "id: IDComparator null: Boolean")}
    ${filterSdl("TeamFilter", TEAM_FILTER)}
    ${filterSdl("NullableTeamFilter", `${TEAM_FILTER} null: Boolean`)}
    ${filterSdl("WorkflowStateFilter", "id: IDComparator name: StringComparator type: StringComparator team: TeamFilter")}
    extend type Query {
      viewer: User!
      organization: Organization!
      user(id: String!): User!
      users(${PAGE_ARGS} filter: UserFilter): UserConnection!
      team(id: String!): Team!
      workflowState(id: String!): WorkflowState!
      teams(${PAGE_ARGS} filter: TeamFilter): TeamConnection!
      workflowStates(${PAGE_ARGS} filter: WorkflowStateFilter): WorkflowStateConnection!
    }`,
  resolvers: {
    Query: {
      viewer: (_, _args, { viewer }) => viewer,
      organization: (_, _args, { store }) => store.organization,
      user: (_, { id }: { id: string }, { store }) =>
        found(
          "User",
          store.users.find((user) => user.id === id),
        ),
      users: connection((_, { store }) => store.users),
      team: (_, { id }: { id: string }, { store }) => teamById(store, id),
      teams: connection((_, { store }) => store.teams),
      workflowState: (_, { id }: { id: string }, { store }) =>
        found(
          "WorkflowState",
          store.states.find((state) => state.id === id),
        ),
      workflowStates: connection((_, { store }) => store.states),
    },
    User: { isMe: (user: User, _args, { viewer }) => user === viewer },
    Organization: { facets: () => [] },
    Team: {
      facets: () => [],
      states: connection((team: Team, { store }) => store.states.filter((state) => state.team === team)),
    },
  },
};
