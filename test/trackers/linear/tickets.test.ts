import { expect, test } from "vitest";
import { stateFor } from "../../../app/trackers/linear/states.ts";
import { startWorld } from "./world.ts";

test("a ticket is read, and found by its identifier", async () => {
  const { workspace, tracker, member, ticket } = await startWorld();
  await member.label(ticket.id, "Bug");
  await member.editDescription(ticket.id, null);
  const issue = {
    key: "ENG-1",
    title: "Round totals",
    body: "",
    url: ticket.url,
    open: true,
    blocked: false,
    delegated: false,
    urgency: 0,
  };
  expect(await tracker.read()).toEqual({ ...issue, labels: ["bug", "legion"] });
  expect(await workspace.locate("ENG-1")).toEqual({ id: ticket.id, teamKey: "ENG", labels: ["Bug", "legion"] });
});

test("an archived ticket is closed, and a trashed or unknown one is gone", async () => {
  const { workspace, tracker, member, ticket, writes } = await startWorld();
  await member.archiveTicket(ticket.id);
  expect((await tracker.read()).open).toBe(false);
  await member.deleteTicket(ticket.id);
  for (const id of [ticket.id, "ENG-99"]) {
    const gone = workspace.tracker(id);
    await gone.moveTo("done");
    await gone.setLabels({ add: ["x"], remove: [] });
    expect([await gone.read(), await workspace.locate(id)]).toEqual([undefined, undefined]);
    expect([await gone.comments(), await gone.labelEvents()]).toEqual([[], []]);
  }
  expect(writes).toEqual([]);
});

test("every open ticket with the label is listed, and no other", async () => {
  const { linear, workspace, member, ticket } = await startWorld();
  const { labelIds } = (await member.graphql('{ issue(id: "ENG-1") { labelIds } }')).issue;
  const fields = Array.from({ length: 260 }, (_, n) => `i${n}: issueCreate(input: $input) { success }`);
  const input = { teamId: linear.team.id, title: "More", labelIds };
  await member.graphql(`mutation($input: IssueCreateInput!) { ${fields.join(" ")} }`, { input });
  await member.moveTo("ENG-2", "Canceled");
  await member.unlabel("ENG-4", "legion");
  const found = (await workspace.changes({ label: "Legion", since: 0, tickets: [], blocked: [] })).tickets;
  expect(found).toHaveLength(259);
  expect(found).toContainEqual(expect.objectContaining({ id: ticket.id, labelled: true }));
});

test("each labelling is credited to whoever did it, and a first label to the creator", async () => {
  const { tracker, outsider, member, ticket } = await startWorld();
  const [first] = await tracker.labelEvents();
  await outsider.unlabel(ticket.id, "legion");
  await outsider.label(ticket.id, "legion");
  await member.label(ticket.id, "Bug");
  const events = await tracker.labelEvents();
  expect(events.map(({ label, by }) => `${label} ${by.name}`)).toEqual([
    "legion Member",
    "legion Outsider",
    "bug Member",
  ]);
  expect(events[0]).toEqual(first);
  expect(events[1].position).toBeGreaterThan(first.position);
});

test("labels are reused or created, and others are left alone", async () => {
  const { tracker, member, ticket, writes } = await startWorld();
  await member.label(ticket.id, "Bug");
  await member.createLabel({ name: "Shared" });
  const change = { add: ["shared", "legion:stuck"], remove: ["LEGION", "absent"] };
  await tracker.setLabels(change);
  await tracker.setLabels(change);
  expect(await member.labels(ticket.id)).toEqual(["Bug", "Shared", "legion:stuck"]);
  expect(writes).toEqual(["CreateLabel", "ChangeLabels"]);
});

test("a label that someone else creates at the same moment is used", async () => {
  const { linear, tracker, member, ticket } = await startWorld();
  linear.intercept(async ({ operation }) => {
    if (operation === "CreateLabel") await member.createLabel({ name: "new" });
  });
  await tracker.setLabels({ add: ["new"], remove: [] });
  expect(await member.labels(ticket.id)).toEqual(["legion", "new"]);
});

test("a label name held by a group is explained", async () => {
  const { tracker, member } = await startWorld();
  await member.createLabel({ name: "area", isGroup: true });
  await expect(tracker.setLabels({ add: ["area"], remove: [] })).rejects.toThrow(/"area".*Rename/);
});

test("the status follows the work, and a closed ticket stays closed", async () => {
  const { tracker, member, ticket, writes } = await startWorld();
  const seen = [];
  for (const stage of ["started", "started", "review", "stopped", "done", "started"]) {
    await tracker.moveTo(stage);
    seen.push(await member.state(ticket.id));
  }
  expect(seen).toEqual(["In Progress", "In Progress", "In Review", "Todo", "Done", "Done"]);
  expect(writes).toHaveLength(4);
});

test.each([
  { stage: "started", from: "triage", to: "Building" },
  { stage: "review", from: "started", to: undefined },
  { stage: "stopped", from: "backlog", to: undefined },
  { stage: "stopped", from: "started", to: "Ready" },
  { stage: "done", from: "canceled", to: undefined },
  { stage: "started", from: "duplicate", to: undefined },
])("in a team's own workflow, $stage takes a $from ticket to $to", ({ stage, from, to }) => {
  const states = [
    { name: "Preview", type: "started", position: 9 },
    { name: "Building", type: "started", position: 2.5 },
    { name: "Design review", type: "backlog", position: 0 },
    { name: "Ready", type: "unstarted", position: 1 },
    { name: "Shipped", type: "completed", position: 3 },
  ];
  expect(stateFor(stage, { type: from }, states)?.name).toBe(to);
});

test("a pull request is attached once", async () => {
  const { tracker, member, ticket } = await startWorld();
  const url = "https://github.example/acme/api/pull/2";
  await tracker.linkPull({ url, title: "Draft" });
  await tracker.linkPull({ url, title: "Final" });
  expect(await member.attachments(ticket.id)).toEqual([{ url, title: "Final" }]);
});

test("a person is looked up by id, unless unknown or suspended", async () => {
  const { linear, workspace } = await startWorld();
  const { member } = linear.users;
  expect(await workspace.person(member.id)).toEqual({ ...member, bot: false });
  expect(await workspace.person("nobody")).toBeUndefined();
  const body = { data: { user: { ...member, app: false, active: false } } };
  linear.intercept(() => ({ when: "before", answer: { status: 200, body } }));
  expect(await workspace.person(member.id)).toBeUndefined();
});
