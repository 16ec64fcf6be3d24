import { expect, test } from "vitest";
import { forbidden } from "../../app/sandbox/linear/errors.ts";
import { agentWorld } from "../trackers/linear/agent-world.ts";

const config = { pipeline: ["implement", "approve-merge", "merge"] };

function refuse({ linear }, refused) {
  const answer = { status: 200, body: { errors: [forbidden("Only admins may do that").toJSON()] } };
  return linear.intercept(({ operation }) => (operation === refused ? { when: "before", answer } : undefined));
}

const WRITTEN = { label: ["needs-approval"], state: "In Review", links: 1 };

test.each([
  { refused: "only a team's label", lacks: {}, said: [] },
  { refused: "CreateLabel", lacks: { label: [] }, said: [/needs-approval.*Only admins.*Create it/s] },
  { refused: "Attach", lacks: { links: 0 }, said: [/link the pull request.*Only admins/s] },
  { refused: "Move", lacks: { state: "Backlog" }, said: [/status.*Only admins/s] },
])("when Linear refuses $refused, all else is written and the task ends", async ({ refused, lacks, said }) => {
  const world = await agentWorld({ config });
  const { member } = world;
  refuse(world, refused);
  const { id } = await member.createTicket({ labels: [] });
  await member.delegate(id);
  await world.settle();
  expect({
    label: await member.labels(id),
    state: await member.state(id),
    links: (await member.attachments(id)).length,
  }).toEqual({ ...WRITTEN, ...lacks });

  await member.prompt(id, "approve");
  await world.settle();
  expect(await world.sandbox.app.tasks()).toMatchObject([{ state: "merged" }]);
  const notices = (await member.comments(id)).filter(({ body }) => body.includes("Legion could not"));
  expect(notices.map(({ body }) => body)).toEqual(said.map((words) => expect.stringMatching(words)));
});

test("a sub-issue that Linear refuses goes to a person with Linear's words", async () => {
  const tasks = ["a", "b"].map((id) => ({ id, title: id, spec: "Write it.", depends_on: [], files: [`${id}.py`] }));
  const world = await agentWorld({
    config: { pipeline: [{ architect: { rounds: 0 } }, "implement", "merge"] },
    agents: { architect: () => ({ summary: "Split.", criteria: ["It works"], tasks }) },
  });
  refuse(world, "CreateChild");
  const { id } = await world.member.createTicket({ labels: [] });
  await world.member.delegate(id);
  await world.settle();
  expect((await world.member.session(id)).activities.at(-1).body).toMatch(/Only admins.*retry/s);
});
