import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const CONVENTIONAL = /^(?:feat|fix|docs|chore)(?:\(\w+\))?: [a-z]/;
const REDIS = {
  title: "Keep discounts in Redis",
  summary: "Discounts live in Redis.",
  files: { "shop.py": "redis\n" },
};
const CONSTANT = {
  title: "Keep discounts in a constant",
  summary: "Discounts are a constant.",
  commit_subject: "Drop the server",
  files: { "shop.py": "constant\n" },
};

const inTurn =
  (...results) =>
  ({ turn }) =>
    results[turn - 1];
const onMain = (world) => world.git("log", "-1", "--format=%B", "main").trim();
const edit = (world, pull, words) => world.client().rest.pulls.update({ ...REPO, pull_number: pull.number, ...words });

test("after a review has changed the approach, the title, description and squash describe what merges", async () => {
  const finding = { severity: "critical", title: "No new server", body: "Use a constant." };
  const world = await startWorld({
    agents: {
      implementer: inTurn(
        { ...REDIS, title: "feat: keep discounts in Redis", sections: { Servers: "Start Redis." } },
        { ...CONSTANT, sections: { Rollout: "No migration." } },
      ),
      reviewer: ({ turn }) => ({ summary: "Read.", findings: turn === 1 ? [finding] : [] }),
    },
  });
  await world.push("main", { "a.py": "" }, { message: "Add a cart" });
  const { issue, pull } = await world.start();
  expect(world.runs("implementer")[1].handoffs.pull_request).toMatchObject({ summary: REDIS.summary });
  expect(await pull.read()).toMatchObject({
    title: CONSTANT.title,
    body: expect.stringMatching(
      `^${CONSTANT.summary}\n\n## Rollout\n\nNo migration.\n\n## Checked[^]*## Review[^]*Closes #${issue.number}$`,
    ),
  });
  expect(world.git("log", "--format=%s", `main..${await pull.head()}`)).toBe(`Drop the server\n${REDIS.title}\n`);

  await pull.say("/legion approve");
  expect(onMain(world)).toBe(
    `${CONSTANT.title} (#${pull.number})\n\n${CONSTANT.summary}\n\nCloses #${issue.number}\n\nApproved-by: writer`,
  );
});

test("a person's edits stay, and those who pushed are credited", async () => {
  const world = await startWorld({
    config: { pipeline: ["implement", "approve-merge", "merge"] },
    agents: { implementer: inTurn(REDIS, CONSTANT) },
  });
  const { issue, pull } = await world.start();
  await edit(world, pull, { title: "Offer discounts", body: `${(await pull.read()).body}\r\n\r\nShip on Monday.` });
  await pull.say("/legion fix Use a constant.");
  const { title, body } = await pull.read();
  expect([title, body.replace(/\*\*Look first.*<\/details>\n\n/s, "")]).toEqual([
    "Offer discounts",
    `${CONSTANT.summary}\n\nCloses #${issue.number}\n\nShip on Monday.`,
  ]);

  const message = "Add a rate\n\nCo-authored-by: Ada <ada@example.com>\nSigned-off-by: Ada <ada@example.com>";
  const author = world.git("log", "-1", "--format=%an <%ae>", await pull.push({ "rate.py": "1\n" }, { message }));
  await edit(world, pull, { body: body.replace("a constant", "fixed at 10%") });
  await world.settle();
  await pull.say("/legion approve");
  expect(onMain(world).split("\n\n")).toEqual([
    `Offer discounts (#${pull.number})`,
    "Discounts are fixed at 10%.",
    "Also in this change:\n- Add a rate",
    `Closes #${issue.number}`,
    `Approved-by: writer\nCo-authored-by: ${author}Co-authored-by: Ada <ada@example.com>\nSigned-off-by: Ada <ada@example.com>`,
  ]);
});

test("a repair that speaks only of itself adds to the description, and an answer in words leaves it alone", async () => {
  const world = await startWorld({
    config: { pipeline: ["implement", "checks", "approve-merge", "merge"] },
    check: ({ name, read, sha }) =>
      name !== "ruff" || sha === world.git("rev-parse", "main").trim() || read("shop.py") === "tidy\n",
    agents: {
      implementer: inTurn(
        CONSTANT,
        { summary: "Imports are sorted.", files: { "shop.py": "tidy\n" } },
        { summary: "It is needed." },
      ),
    },
  });
  const { pull } = await world.start();
  await pull.review("REQUEST_CHANGES", { body: "Why?" });
  await world.settle();
  expect(world.runs("implementer")).toHaveLength(3);
  const { title, body } = await pull.read();
  expect([title, body.split("\n\n## Checked")[0]]).toEqual([
    CONSTANT.title,
    `${CONSTANT.summary}\n\nImports are sorted.`,
  ]);
});

test("a check that refuses the title is satisfied by a new title alone", async () => {
  // As in Actions, a re-run is given the title that the commit's first run had.
  const titles = new Map();
  const world = await startWorld({
    config: {
      pipeline: ["implement", "checks", "merge"],
      checks: { required: ["title"], pause_on_base_failure: false },
    },
    checkNames: ["title"],
    async check({ sha }) {
      if (!titles.has(sha)) titles.set(sha, (await (await world.pulls())[0]?.read())?.title ?? "");
      return CONVENTIONAL.test(titles.get(sha));
    },
    agents: {
      implementer: inTurn(
        CONSTANT,
        { title: CONSTANT.title, summary: "Nothing to do." },
        { title: "feat(shop): offer discounts", summary: "Changed the title." },
      ),
    },
  });
  const { pull } = await world.start();
  expect(world.runs("implementer")[2].feedback.at(-1)).toContain("No file was changed");
  expect(onMain(world)).toContain(`feat(shop): offer discounts (#${pull.number})\n\n${CONSTANT.summary}\n\nCloses`);
});

test("an app that checks the title gets time to answer the edit, so no commit is needed", async () => {
  const world = await startWorld({
    config: { pipeline: ["implement", "checks", "merge"], checks: { required: ["title"] } },
    agents: { implementer: inTurn(CONSTANT, { title: "feat: offer discounts", summary: "Changed the title." }) },
  });
  const { pull } = await world.start();
  const head_sha = await pull.head();
  for (const conclusion of ["failure", "success"]) {
    await world.client("ci").rest.checks.create({ ...REPO, name: "title", head_sha, conclusion });
    await world.settle();
  }
  expect(await pull.read()).toMatchObject({ merged: true, commits: 1, title: "feat: offer discounts" });
});

test("every commit follows the convention and is signed off: work, lessons, and merges from the base", async () => {
  const world = await startWorld({
    config: { pipeline: ["implement", "retro", "approve-merge", "merge"], sign_off: true },
    files: { "commitlint.config.js": "" },
    agents: {
      implementer: inTurn(REDIS, CONSTANT),
      retro: ({ turn }) => ({ summary: "A lesson.", files: { "docs/solutions/a.md": `# ${turn}\n` } }),
    },
  });
  const { pull } = await world.start();
  await pull.say("/legion fix Use a constant.");
  const base = await world.push("main", { "other.py": "1\n" });
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);

  const head = await pull.head();
  const log = (format) => world.git("log", `--format=${format}`, "main", head, `^${base}`).trim().split("\n");
  expect(log("%s").toSorted()).toEqual([
    "chore: merge branch 'main'",
    "docs: record what this change taught",
    "docs: record what this change taught",
    "feat: drop the server",
    `feat: keep discounts in Redis`,
    `feat: keep discounts in a constant (#${pull.number})`,
  ]);
  expect(log("%(trailers:key=Signed-off-by,valueonly,separator=%x2C)")).toEqual(log("%an <%ae>"));
});
