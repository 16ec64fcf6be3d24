import { LinearClient } from "@linear/sdk";
import { buildClientSchema, getIntrospectionQuery } from "graphql";
import { expect, test } from "vitest";
import { startWorld } from "./world.ts";

const costly = "{ issues(first: 250) { nodes { comments(first: 250) { nodes { id } } } } }";
const mixed = 'mutation { issueUpdate(id: "ENG-1", input: { labelIds: [], addedLabelIds: [] }) { success } }';
const oddId = 'mutation { commentCreate(input: { id: "1", issueId: "ENG-1", body: "x" }) { success } }';

test.each([
  { when: "there is no key", key: () => "", status: 401, code: "AUTHENTICATION_ERROR" },
  { when: "an API key is sent as a bearer token", key: (key) => `Bearer ${key}`, status: 400, code: "INPUT_ERROR" },
  { when: "there is no query", query: null, status: 400, code: "BAD_REQUEST" },
  { when: "the query does not parse", query: "{", status: 400, code: "GRAPHQL_PARSE_FAILED" },
  { when: "a field is unknown", query: "{ nothing }", status: 400, code: "GRAPHQL_VALIDATION_FAILED" },
  {
    when: "a variable is missing",
    query: "query($i: String!) { issue(id: $i) { id } }",
    status: 400,
    code: "BAD_USER_INPUT",
  },
  { when: "the query costs too much", query: costly, status: 400, code: "INPUT_ERROR" },
  { when: "the issue is unknown", query: '{ issue(id: "ENG-9") { id } }', status: 200, code: "INPUT_ERROR" },
  { when: "a page is too large", query: "{ teams(first: 251) { nodes { id } } }", status: 200, code: "INVALID_INPUT" },
  { when: "label inputs are mixed", query: mixed, status: 200, code: "INVALID_INPUT" },
  { when: "an id is no UUID", query: oddId, status: 200, code: "INVALID_INPUT" },
])("it answers $code when $when", async ({ key = (key) => key, query = "{ viewer { id } }", status, code }) => {
  const { linear } = await startWorld();
  const headers = { authorization: key(linear.tokens.member) };
  const response = await fetch(linear.apiUrl, { method: "POST", headers, body: JSON.stringify({ query }) });
  expect(response.status).toBe(status);
  expect((await response.json()).errors[0].extensions).toMatchObject({ code, type: expect.any(String) });
});

test("it refuses others' comments, label groups and two labels of one group", async () => {
  const { member, outsider, ticket } = await startWorld();
  const { id } = await member.comment(ticket.id, "Mine");
  await expect(outsider.editComment(id, "Yours")).rejects.toThrow("author");
  await expect(outsider.deleteComment(id)).rejects.toThrow("author");
  const group = await member.createLabel({ name: "size", isGroup: true });
  for (const name of ["small", "large"]) await member.createLabel({ name, parentId: group.id });
  await member.label(ticket.id, "small");
  await expect(member.label(ticket.id, "large")).rejects.toThrow("exclusive");
  await expect(member.label(ticket.id, "size")).rejects.toThrow("cannot be applied");
  expect(await member.labels(ticket.id)).toEqual(["legion", "small"]);
});

test("hand-written filters select issues", async () => {
  const { member, clock } = await startWorld();
  clock.time += 3 * 86_400_000;
  await member.createTicket({ title: "Later", labels: [] });
  await member.moveTo("ENG-2", "Todo");
  for (const [args, numbers] of [
    ['filter: { team: { key: { eq: "ENG" } } }', [2, 1]],
    ['filter: { labels: { name: { eq: "legion" } } }', [1]],
    ['filter: { createdAt: { gt: "-P1D" } }', [2]],
    ['filter: { updatedAt: { lt: "2030-01-02" } }', [1]],
    ['filter: { or: [{ title: { contains: "none" } }, { state: { type: { eq: "unstarted" } } }] }', [2]],
    ["last: 1", [1]],
  ]) {
    const { issues } = await member.graphql(`{ issues(${args}) { nodes { number } } }`);
    expect(
      issues.nodes.map(({ number }) => number),
      args,
    ).toEqual(numbers);
  }
});

test("a client can learn the schema by introspection", async () => {
  const { member } = await startWorld();
  const schema = buildClientSchema(await member.graphql(getIntrospectionQuery()));
  expect(schema.getMutationType().getFields()).toHaveProperty("issueCreate");
});

test("the models of Linear's SDK work as they are", async () => {
  const { linear } = await startWorld();
  const client = new LinearClient({ apiKey: linear.tokens.member, apiUrl: linear.apiUrl });
  expect((await client.viewer).name).toBe("Member");
  expect((await client.organization).urlKey).toBe("sandbox");
  const [team] = (await client.teams()).nodes;
  const [label] = (await client.issueLabels()).nodes;
  const created = await client.createIssue({ teamId: team.id, title: "From the SDK", labelIds: [label.id] });
  const issue = await client.issue((await created.issue).identifier);
  expect([issue.title, (await issue.state).name]).toEqual(["From the SDK", "Backlog"]);
  expect((await issue.labels()).nodes.map(({ name }) => name)).toEqual(["legion"]);
  await client.createComment({ issueId: issue.id, body: "Hello" });
  expect((await issue.comments()).nodes.map(({ body }) => body)).toEqual(["Hello"]);
  expect((await client.comments()).nodes).toHaveLength(1);
  expect((await client.issues()).nodes).toHaveLength(2);
  expect((await issue.attachments()).nodes).toEqual([]);
  expect((await issue.update({ title: "Renamed" })).success).toBe(true);
});
