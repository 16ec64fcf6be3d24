import { expect, test } from "vitest";
import { ROUTES } from "../../action/protocol/messages.ts";
import { configWith, startWorld } from "../support/world.ts";

test("a blocked host is listed once, with the line that allows it, and the receipt says how each run was confined", async () => {
  const sources = { "0123456789abcdef": ["mirror.example"] };
  const confined = (blocked) => ({ confined: { level: "full", blocked, reached: ["mirror.example"], sources } });
  const world = await startWorld({
    config: { confinement: { allow_hosts: "API.example" } },
    check: ({ read }) => read("greet.py") === "2",
    agents: {
      implementer: ({ turn }) => ({
        summary: "Greet.",
        files: { "greet.py": String(turn) },
        remarks: confined(turn === 1 ? ["cdn.example"] : ["cdn.example", "db.example:5432"]),
      }),
    },
  });
  const { issue, pull } = await world.start();
  await pull.say("/legion approve");

  expect(world.runs("implementer").map(({ confinement }) => confinement)).toMatchObject([
    { allow_hosts: ["api.example"], docker: false, sources: {} },
    { sources },
  ]);
  const posts = [...(await pull.fromLegion()), ...(await issue.fromLegion())];
  const lists = posts.filter((body) => body.includes("Legion: a host was blocked"));
  expect(lists.map((body) => /allow_hosts: .*/.exec(body)[0])).toEqual([
    'allow_hosts: ["api.example", "cdn.example"]',
    'allow_hosts: ["api.example", "db.example:5432"]',
  ]);
  expect(posts.find((body) => body.includes("Legion: receipt"))).toMatch(
    /Confined by bubblewrap.*2 runs of `implement`.*`mirror.example`.*Blocked: `cdn.example`.*\n\nThe worker did not say.*`review`/,
  );
});

test("a bare `confinement:` counts, and a worker that is too old for it gets no work", async () => {
  const answers = [];
  const world = await startWorld({
    config: `${configWith()}confinement:\n`,
    async work({ call, mint, job }) {
      answers.push((await call(ROUTES.claim, await mint(), { job: job.inputs.job, providers: [] })).body);
      return { conclusion: "success", log: "" };
    },
  });
  const { issue } = await world.start();
  expect(answers.map(({ assignment }) => assignment)).toEqual([null]);
  expect((await issue.fromLegion()).join()).toContain("too old");
});
