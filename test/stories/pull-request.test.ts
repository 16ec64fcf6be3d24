import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const TEMPLATE = `## Summary
<!-- Say what changed. -->

## Testing

## Checklist
- [ ] I updated the changelog
- [x] I tried it in production
`;

test("the pull request follows the repository's titles and template, and is squashed with a proper message", async () => {
  const implementer = () => ({
    summary: "Greet each visitor by name.",
    sections: { Testing: "Ran the unit tests.", Checklist: "- [x] I asked the security team" },
    files: { "greet.py": "GREETING = 1\n" },
  });
  const world = await startWorld({
    config: { pipeline: ["implement", "approve-merge", "merge"] },
    files: { ".github/PULL_REQUEST_TEMPLATE.md": TEMPLATE },
    agents: { implementer },
  });
  for (const message of ["feat: add a cart", "fix: round the total", "docs: explain refunds"])
    await world.push("main", { "CHANGES.md": message }, { message });
  const base = world.git("rev-parse", "main").trim();
  const { issue, pull } = await world.start({ title: "Greet people" });

  const { title, body } = await pull.read();
  expect(title).toBe("feat: greet people");
  expect(body).toMatch(/## Summary\s+Greet each visitor by name\.\s+## Testing\s+Ran the unit tests\.\s+## Checklist/);
  expect(body).toContain("- [ ] I updated the changelog\n- [ ] I tried it in production");
  expect(body).not.toMatch(/\[x\]|Say what changed/);
  expect(body).toContain(`Closes #${issue.number}`);

  await pull.say("/legion approve");
  expect(world.git("log", "-1", "--format=%P", "main").trim()).toBe(base);
  expect(world.git("log", "-1", "--format=%B", "main").trim().split("\n\n")).toEqual([
    `feat: greet people (#${pull.number})`,
    "Greet each visitor by name.",
    `Closes #${issue.number}`,
    "Approved-by: writer",
  ]);
});

test("an unusual default branch, merge method and required check are read from the repository", async () => {
  const required = { required_status_checks: [{ context: "licence" }] };
  const world = await startWorld({
    config: { pipeline: ["implement", "checks", "merge"] },
    repository: {
      defaultBranch: "release/next",
      mergeMethods: ["merge", "rebase"],
      rules: [{ type: "required_linear_history" }],
      hiddenRules: [{ type: "required_status_checks", parameters: required }],
    },
  });
  const methods = [];
  world.github.onExchange(({ route, body }) => route.endsWith("/merge") && methods.push(body.merge_method));
  const { issue, pull } = await world.start();
  expect((await pull.read()).base.ref).toBe("release/next");
  expect(await issue.status()).toContain("Waiting for `licence`");

  const licence = { ...REPO, name: "licence", head_sha: await pull.head(), conclusion: "success" };
  await world.client("ci").rest.checks.create(licence);
  await world.settle();
  expect(methods).toEqual(["rebase"]);
  expect(world.git("ls-tree", "--name-only", "release/next")).toContain("greet.py");
});
