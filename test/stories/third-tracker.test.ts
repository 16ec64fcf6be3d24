import { expect, test } from "vitest";
import { FEATURES } from "../../app/features.ts";
import { startLegion } from "../../app/legion.ts";
import { commentEvent } from "../../app/runtime/inbox/signal.ts";
import { findRepository } from "../../app/store/repositories.ts";
import { TrackerDown } from "../../app/trackers/tracker.ts";
import { startWorld } from "../support/world.ts";

const ADA = { id: "ada", name: "Ada", bot: false };
const subject = { service: "board", issueId: "card-1" };

/** All that the folder of a third tracker would hold, for a board of one card that lives in memory. */
function boardWithOneCard() {
  const card = { key: "B-1", title: "Greet", body: "Say hello.", url: "https://board.test/1", open: true };
  const board = { card: { ...card, labels: ["legion"] }, comments: [], stages: [], links: [] };
  const write = (body, more) => {
    const position = board.comments.length + 1;
    const createdAt = board.services.clock.now();
    board.comments.push({ id: `c${position}`, position, createdAt, body, url: card.url, edited: false, ...more });
    return board.comments.at(-1);
  };
  const reachable = (value) => {
    if (board.isDown) throw new TrackerDown("The board is down.");
    return structuredClone(value);
  };
  const tracker = {
    service: "board",
    maxLength: 10_000,
    read: async () => reachable(board.card),
    comments: async () => reachable(board.comments),
    find: async (key) => reachable(board.comments).filter((comment) => comment.key === key),
    post: async (key, body) => write(reachable(body), { key, byLegion: true }),
    edit: async (id, _key, body) => Boolean(Object.assign(board.comments[id.slice(1) - 1], reachable({ body }))),
    react: async () => {},
    labelEvents: async () => [{ position: 1, label: "legion", by: ADA }],
    async setLabels({ add, remove }) {
      board.card.labels = [...new Set([...board.card.labels, ...add])].filter((label) => !remove.includes(label));
    },
    moveTo: async (stage) => void board.stages.push(stage),
    linkPull: async ({ url }) => void board.links.push(url),
  };
  board.feature = {
    name: "board",
    async start(services) {
      board.services = services;
    },
    tracker: {
      open: () => tracker,
      identify: async (_services, _api, { id, name }) => (id === ADA.id ? { name, mayApprove: true } : undefined),
      notAllowed: "Only Ada may direct Legion.",
      async locate({ db, github }, { issueId }) {
        const api = await github.repo(await findRepository(db, board.repoId));
        return { api, service: "board", repo_id: api.id, issue_ref: issueId, onPull: false };
      },
    },
  };
  board.say = (body, author = ADA) =>
    board.services.post(commentEvent(subject, write(body, { author, byLegion: false })));
  board.text = () => board.comments.map(({ body }) => body).join("\n");
  return board;
}

test("a third tracker is one feature: its card is worked on, approved there, and merged after an outage", async () => {
  const board = boardWithOneCard();
  const features = [...FEATURES, board.feature];
  const world = await startWorld({ startApp: (options) => startLegion({ ...options, features }) });
  board.repoId = (await world.client().rest.repos.get({ owner: "acme", repo: "shop" })).data.id;
  await world.sweep();
  await board.services.post({ id: "board:1", signal: { kind: "labelled", subject } });
  await world.settle();
  const [pull] = await world.pulls();
  expect(board.text()).toContain("Approval needed");
  expect((await pull.read()).body).toContain(board.card.url);

  await board.say("/legion approve", { id: "eve", name: "Eve", bot: false });
  await world.settle();
  expect(board.text()).toContain("Only Ada may direct Legion.");

  board.isDown = true;
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(false);
  board.isDown = false;
  await board.say("/legion approve");
  await world.settle();
  expect(await pull.merged()).toBe(true);
  expect(board.stages).toEqual(["started", "review", "done"]);
  expect(board.links).toEqual([(await pull.read()).html_url]);
  expect(board.text()).toContain("Legion: merged");
  expect(board.text()).not.toContain("Linear");
});
