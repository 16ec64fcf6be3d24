import type { SandboxLinear } from "../../app/sandbox/linear/handle.ts";

export type LinearUser = ReturnType<typeof linearUser>;

/** Acts as a person in the sandbox's Linear, over HTTP. A ticket is named by its id or its identifier. */
export function linearUser(linear: Pick<SandboxLinear, "apiUrl" | "tokens" | "team" | "agent">, as = "member") {
  async function graphql(query, variables = {}) {
    const response = await fetch(linear.apiUrl, {
      method: "POST",
      headers: { authorization: linear.tokens[as], "content-type": "application/json" },
      body: JSON.stringify({ query, variables }),
    });
    const { data, errors } = await response.json();
    if (errors) throw new Error(`Linear answered ${response.status}: ${errors[0].message}`);
    return data;
  }

  const read = async (id, fields) =>
    (await graphql(`query($id: String!) { issue(id: $id) { ${fields} } }`, { id })).issue;
  const list = async (id, name, fields) =>
    (await read(id, `${name}(first: 250) { nodes { ${fields} } }`))[name].nodes.toReversed();

  async function create(mutation, type, input, fields) {
    const query = `mutation($input: ${type}CreateInput!) { result: ${mutation}Create(input: $input) { made: ${mutation} { ${fields} } } }`;
    return (await graphql(query, { input })).result.made;
  }

  async function update(id, input) {
    const query =
      "mutation($id: String!, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }";
    await graphql(query, { id, input });
  }

  async function idByName(collection, name) {
    const query = `query($name: String) { ${collection}(filter: { name: { eqIgnoreCase: $name } }) { nodes { id } } }`;
    return (await graphql(query, { name }))[collection].nodes[0]?.id;
  }

  const createLabel = (input) => create("issueLabel", "IssueLabel", input, "id");
  const labelId = async (name) => (await idByName("issueLabels", name)) ?? (await createLabel({ name })).id;
  const act = (mutation) => async (id) => {
    await graphql(`mutation($id: String!) { ${mutation}(id: $id) { success } }`, { id });
  };

  /** The ticket's newest agent session, with its activities oldest first. */
  async function session(id) {
    const bodies = ["Prompt", "Thought", "Elicitation", "Response", "Error"].map(
      (type) => `... on AgentActivity${type}Content { type body }`,
    );
    const content = `content { ${bodies.join(" ")} ... on AgentActivityActionContent { type action parameter } }`;
    const fields = `id status plan externalLinks { label url } activities(first: 250) { nodes { ephemeral signalMetadata ${content} } }`;
    const [{ activities, ...rest }] = (await read(id, `agentSessions(first: 1) { nodes { ${fields} } }`)).agentSessions
      .nodes;
    return {
      ...rest,
      activities: activities.nodes.toReversed().map(({ content, ...more }) => ({ ...content, ...more })),
    };
  }

  async function prompt(id, body, signal = null) {
    const query =
      "mutation($input: AgentActivityCreatePromptInput!) { agentActivityCreatePrompt(input: $input) { success } }";
    await graphql(query, { input: { agentSessionId: (await session(id)).id, content: { body }, signal } });
  }

  return {
    graphql,
    update,
    session,
    /** Writes in the ticket's newest agent session, or presses a button there. */
    prompt,
    pressStop: (id) => prompt(id, "Stop", "stop"),
    delegate: (id) => update(id, { delegateId: linear.agent.id }),
    /** Returns `{ id }`. */
    relate: (issueId, type, relatedIssueId) =>
      create("issueRelation", "IssueRelation", { issueId, type, relatedIssueId }, "id"),
    unrelate: act("issueRelationDelete"),
    createProject: (name) => create("project", "Project", { name, teamIds: [linear.team.id] }, "id"),
    children: (id) => list(id, "children", "id identifier title state { name }"),
    blockers: async (id) => (await list(id, "inverseRelations", "issue { title }")).map(({ issue }) => issue.title),
    createLabel,
    /** Labelled `legion` unless `labels` says otherwise. Returns `{ id, identifier, url }`. */
    async createTicket({ title = "A ticket", description = "", labels = ["legion"], ...more } = {}) {
      const labelIds = await Promise.all(labels.map(labelId));
      return create(
        "issue",
        "Issue",
        { teamId: linear.team.id, title, description, labelIds, ...more },
        "id identifier url",
      );
    },
    /** Returns `{ id }`. */
    comment: (issueId, body, input = {}) => create("comment", "Comment", { issueId, body, ...input }, "id"),
    async editComment(id, body) {
      const query =
        "mutation($id: String!, $body: String) { commentUpdate(id: $id, input: { body: $body }) { success } }";
      await graphql(query, { id, body });
    },
    deleteComment: act("commentDelete"),
    editDescription: (id, description) => update(id, { description }),
    label: async (id, name) => update(id, { addedLabelIds: [await labelId(name)] }),
    unlabel: async (id, name) => update(id, { removedLabelIds: [await labelId(name)] }),
    async moveTo(id, state) {
      const stateId = await idByName("workflowStates", state);
      if (!stateId) throw new Error(`Linear has no state named ${state}.`);
      await update(id, { stateId });
    },
    archiveTicket: act("issueArchive"),
    deleteTicket: act("issueDelete"),

    /** Oldest first. */
    comments: (id) => list(id, "comments", "id body editedAt user { id name } reactions { emoji }"),
    /** The state's name, such as `In Progress`. */
    state: async (id) => (await read(id, "state { name }")).state.name,
    labels: async (id) => (await list(id, "labels", "name")).map(({ name }) => name),
    attachments: (id) => list(id, "attachments", "url title"),
  };
}
