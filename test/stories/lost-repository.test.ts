import { expect, test } from "vitest";
import { startWorld } from "../support/world.ts";

test.each([
  { became: "uninstalled", status: 404, refuses: () => true },
  { became: "suspended", status: 403, refuses: () => true },
  { became: "archived", status: 403, refuses: (method) => method !== "GET" },
])("the job of a repository that is $became runs out, and its worker goes to another", async ({ status, refuses }) => {
  const world = await startWorld({ config: { pipeline: ["architect"] } });
  const { github, sandbox } = world;
  sandbox.settings.caps = { workers: 1, dollars: {} };
  await sandbox.restartApp();
  const paths = [".github/legion.yml", ".github/workflows/legion.yml"];
  const files = Object.fromEntries(paths.map((path) => [path, world.git("show", `main:${path}`)]));
  await github.createRepository({ fullName: "acme/other", from: { files } });
  const gate = world.hold();
  world.script.agents.architect = ({ worker }) => gate.wait(worker.job.signal);
  const started = () => world.runs().map(({ issue }) => issue.title);
  await world.start({ title: "lost" });
  await world.client().rest.issues.create({ owner: "acme", repo: "other", title: "waiting", labels: ["legion"] });
  await world.settle();

  github.intercept(({ caller, method, url }) =>
    caller === "app" && url.includes("/repos/acme/shop") && refuses(method)
      ? { when: "before", answer: { status, body: { message: "Refused" } } }
      : undefined,
  );
  await world.wait(1);
  expect(started()).toEqual(["lost"]);
  await world.wait(10);
  expect(started()).toEqual(["lost", "waiting"]);
});
