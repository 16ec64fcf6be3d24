import { expect, test } from "vitest";
import { chosenIn } from "../../../app/trackers/linear/inbox/repository.ts";
import { commandFor } from "../../../app/trackers/linear/inbox/words.ts";
import { LinearEnvironment } from "../../../app/trackers/linear/settings.ts";
import { sparingSiblings } from "../../../app/trackers/linear/siblings.ts";
import { namedState } from "../../../app/trackers/linear/states.ts";
import { repositoriesFor } from "../../../app/trackers/linear/ticket.ts";
import { COMMANDS, parseConfig } from "../../support/product.ts";

test.each([
  ["Yes, thanks!", "approval", undefined],
  ["👍", "approval", undefined],
  ["Approve", "approval", "approve"],
  ["ok but rename it", "approval", "ask"],
  ["ok?", "approval", "ask"],
  ["I don't approve", "approval", "ask"],
  ["Yesterday's version was better", "approval", "ask"],
  ["> yes", "approval", "ask"],
  ["yes", "escalation", "answer"],
  ["Retry", "escalation", "retry"],
  ["yes", undefined, "steer"],
  ["stop", undefined, "cancel"],
  ["@legion /legion cost", undefined, "cost"],
  ["@legion-admins stop", undefined, "steer"],
  ["@legion go ahead", "start", "start"],
  ["@legion is this hard?", "start", "ask"],
])("%j, when the question is %s, means %s", (words, question, name) => {
  expect(commandFor(words, question, COMMANDS)?.name).toBe(name);
});

const env = {
  LINEAR_API_KEY: "lin_api_x",
  LINEAR_APPROVERS: "a@example.com",
  LINEAR_REPOSITORIES:
    "eng=o/api, OPS=o/a, OPS=o/b, project:New Site=o/web, label:Docs=o/docs, label:ios=o/ios, *=o/rest",
};

test.each([
  [{}, ["o/api"]],
  [{ teamKey: "DES" }, ["o/rest"]],
  [{ teamKey: "OPS" }, ["o/a", "o/b"]],
  [{ project: "new site" }, ["o/web"]],
  [{ project: "New Site", labels: ["bug", "docs"] }, ["o/docs"]],
  [{ labels: ["iOS", "docs"] }, ["o/docs", "o/ios"]],
])("the ticket %j may go to %j", (ticket, names) => {
  const { repositories } = LinearEnvironment.parse(env);
  expect(repositoriesFor({ teamKey: "ENG", labels: [], ...ticket }, repositories)).toEqual(names);
});

test("a repository's config cannot claim tickets", () => {
  expect(parseConfig("linear: { repositories: { ENG: o/mine } }").ok).toBe(false);
});

test.each([{ LINEAR_CLIENT_ID: "id" }, { LINEAR_REPOSITORIES: "cycle:1=o/a" }, { LINEAR_WEBHOOK_SECRET: "secret" }])(
  "%j is refused",
  (change) => {
    expect(LinearEnvironment.safeParse({ ...env, ...change }).error.issues[0].path[0]).toBe(Object.keys(change)[0]);
  },
);

test.each([
  ["It is for O/API.", "o/api"],
  ["web", "o/web"],
  ["the web is slow", undefined],
  ["o/api or o/web", undefined],
  ["o/api-old", undefined],
])("the answer %j chooses %s", (text, chosen) => {
  expect(chosenIn(text, ["o/api", "o/web"])).toBe(chosen);
});

test("a named state serves where the team has it, and closes a ticket only when the work is done", () => {
  const states = [
    { name: "QA", type: "started" },
    { name: "Shipped", type: "completed" },
  ];
  const names = { states: { review: "qa", started: "Shipped" }, teams: { ENG: { review: "Absent", done: "Shipped" } } };
  const named = ["started", "review", "done"].map(
    (stage) => namedState(stage, { names, teamKey: "ENG", states })?.name,
  );
  expect(named).toEqual([undefined, "QA", "Shipped"]);
});

test("every other ticket that a pull request names is skipped", () => {
  const pull = { title: "Follow OPS-4", head: "legion/eng-1-undo-eng-9", body: "Part of ENG-2: top-10 UTF-8, ENG-1." };
  expect(sparingSiblings(pull, "ENG-1")).toBe(`${pull.body}\n\nskip ENG-1\nskip OPS-4\nskip ENG-9\nskip ENG-2`);
});
