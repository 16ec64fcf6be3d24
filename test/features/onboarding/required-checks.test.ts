import { expect, test } from "vitest";
import { parse } from "yaml";
import { requirementsOf } from "../../../app/features/checks/required.ts";
import { evaluate, UNKNOWN } from "../../../app/features/checks/workflows/expression.ts";
import { canReport } from "../../../app/features/checks/workflows/names.ts";
import { propose } from "../../../app/features/onboarding/proposal.ts";
import { parseConfig } from "../../support/product.ts";

/** `<<x>>` stands for Actions' placeholder, which would need escapes here. */
function filesOf(ci: string, called = "on: workflow_call\njobs: {}") {
  const spelled = (text: string) => text.replace(/<<(.*?)>>/g, (_, expression) => `\${{ ${expression} }}`);
  return { ".github/workflows/ci.yml": spelled(ci), ".github/workflows/called.yml": spelled(called) };
}

function proposed(files: Record<string, string>, reported: string[] = []) {
  const { config, notes, workflows } = propose(
    {
      paths: ["requirements.txt", ...Object.keys(files)],
      files,
      reported: reported.map((name) => ({ name, app: "github-actions" })),
      defaultBranch: "main",
      repository: "acme/shop",
    },
    { appUrl: "https://legion.example.com", source: "acme/legion@v1" },
  );
  const parsed = parseConfig(config.text);
  expect(parsed.ok).toBe(true);
  return { required: parse(config.text).checks?.required, config: parsed.config, notes: notes.join("\n"), workflows };
}

const onPulls = (jobs: string) => `on: pull_request\njobs: {${jobs}}`;
const NOT_TWICE = "github.event_name == 'push' || github.event.pull_request.head.repo.full_name != github.repository";

test.each([
  [
    onPulls(`t: {name: "Python <<matrix.v>>", strategy: {matrix: {v: ["3.10", 3.13]}}}`),
    ["Python 3.10", "Python 3.13"],
  ],
  [
    onPulls(`t: {name: "<<matrix.name || matrix.v>>", strategy: {matrix: {include: [{v: a}, {v: b, name: Mac}]}}}`),
    ["a", "Mac"],
  ],
  [
    onPulls(
      `t: {name: "<<matrix.a>>-<<matrix.b>><<matrix.c>>", strategy: {matrix: {a: [1, 2], b: [x, y], exclude: [{a: 1, b: y}], include: [{a: 2, c: "!"}, {a: 3, b: z}]}}}`,
    ),
    ["1-x", "2-x!", "2-y!", "3-z"],
  ],
  [onPulls(`t: {name: "Lint: node, linux"}`), [{ name: "Lint: node, linux" }]],
  [onPulls(`a: {}, t: {needs: a, strategy: {matrix: "<<fromJSON(needs.a.outputs.all)>>"}}`), ["a", "t"]],
  [`on: [push, pull_request]\njobs: {t: {if: "${NOT_TWICE}"}}`, ["t"]],
  [onPulls(`a: {}, t: {if: "${NOT_TWICE}"}`), ["a"]],
  [onPulls(`a: {if: "github.repository == 'Acme/shop'"}, b: {if: "github.repository == 'other/shop'"}`), ["a"]],
  [
    onPulls(
      `a: {if: "<<!github.event.pull_request.draft>>"}, b: {if: "contains(github.event.pull_request.labels.*.name, 'go')"}`,
    ),
    ["a"],
  ],
  [onPulls(`a: {}, ok: {needs: a, if: "!cancelled() && !failure()"}, bad: {needs: a, if: "failure()"}`), ["a", "ok"]],
  [onPulls(`a: {name: "t (unit)"}, b: {name: "t (live)", if: "vars.LIVE"}`), ["t (unit)"]],
  ["on: {push: {branches-ignore: [main]}}\njobs: {a: {}}", ["a"]],
  ["on: {pull_request: {paths-ignore: ['docs/**']}}\njobs: {a: {}}", [{ name: "a", paths: ["!docs/**"] }]],
  ["on: {push: null, pull_request: {paths: [src/**]}}\njobs: {a: {}}", ["a"]],
])("init requires of %j: %j", (text, required) => {
  expect(proposed(filesOf(text)).required).toEqual(required);
});

test("the jobs of a called workflow are named with its inputs, and by past pull requests where it is elsewhere", () => {
  const files = filesOf(
    onPulls(
      `ci: {uses: ./.github/workflows/called.yml, with: {all: '["a", "b"]'}}, org: {uses: acme/ci/.github/workflows/x.yml@v1}`,
    ),
    `on: {workflow_call: {inputs: {all: {}, slow: {default: false}}}}
jobs: {t: {name: "Node <<matrix.v>>", strategy: {matrix: {v: "<<fromJSON(inputs.all)>>"}}}, slow: {if: inputs.slow}}`,
  );
  expect(proposed(files).required).toEqual(["Node a", "Node b"]);
  expect(proposed(files, ["org / audit", "label"]).required).toEqual(["Node a", "Node b", "org / audit"]);
});

test.each([
  [`t: {if: "vars.RUN == 'yes'", steps: [{run: pytest}]}`, "its `if` depends on the run"],
  [`t: {name: "On <<matrix.v>>", strategy: {matrix: "<<fromJSON(vars.ALL)>>"}, steps: [{run: pytest}]}`, "only a run"],
  ["t: {continue-on-error: true, steps: [{run: pytest}]}", "it is allowed to fail"],
  ["t: {uses: acme/ci/.github/workflows/x.yml@v1}", "its jobs are named in `acme/ci/"],
])("init says why it cannot require %j, and does not take it for no CI", (job, why) => {
  const { config, notes, workflows } = proposed(filesOf(onPulls(job)));
  expect(notes).toContain(`Not required: \`t\` in \`.github/workflows/ci.yml\`: ${why}`);
  expect(notes).not.toContain("No CI");
  expect(config.pipeline).toContain("checks");
  expect(workflows).toHaveLength(1);
});

test.each([
  ["paths: ['**.yml']", "a/b/c.yml", "a.yaml"],
  ["paths: ['**/*.jsx?']", "a.js", "a.jsxx"],
  ["paths: ['src/*']", "src/a.py", "src/deep/a.py"],
  ["paths: ['src/**', '!src/**.md']", "src/a/b.py", "src/a/b.md"],
  ["paths-ignore: ['*.md', 'docs/**']", "src/a.md", "README.md"],
])("under %s a check is required for %s and not for %s", (filter, inside, outside) => {
  const { config } = proposed(filesOf(`on: {pull_request: {${filter}}}\njobs: {a: {}}`));
  const count = (path: string) =>
    requirementsOf({ config, ofBranch: [], touched: () => ({ paths: [path], complete: true }) }).required.length;
  expect([count(inside), count(outside)]).toEqual([1, 0]);
});

test.each([
  [{ name: "test" }, "always"],
  [{ name: "test", exact: true }, "never"],
  [{ name: "test (1, x)", exact: true }, "always"],
  [{ name: "live" }, "sometimes"],
  [{ name: "deploy" }, "skipped"],
  [{ name: "Wheel linux" }, "unknown"],
  [{ name: "pytest" }, "never"],
])("%j reports: %s", (required, answer) => {
  const jobs = `test: {strategy: {matrix: {a: [1], b: [x]}}}, live: {if: vars.LIVE}, deploy: {if: "github.ref == 'refs/heads/main'"},
  wheel: {name: "Wheel <<matrix.os>>", strategy: {matrix: "<<fromJSON(vars.ALL)>>"}}`;
  expect(canReport(required, filesOf(onPulls(jobs)))).toBe(answer);
});

test.each([
  ["'It''s' == 'IT''S' && 2 >= '2'", true],
  ["vars.X && false", false],
  ["!(vars.X || true)", false],
  ["vars.X || false", UNKNOWN],
  ["format('{0}-{1}', known['a-b'], known.absent)", "1-"],
  ["fromJSON('{')", UNKNOWN],
  ["(true", UNKNOWN],
])("the expression %s", (expression, value) => {
  expect(evaluate(expression, { known: { "a-b": 1 } })).toBe(value);
});
