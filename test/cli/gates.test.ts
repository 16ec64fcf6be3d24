import { join } from "node:path";
import { expect, test } from "vitest";
import { checkoutOf } from "../features/proof/bench.ts";
import { folderWith, git, jsonOf, legion } from "./legion.ts";

const TESTS = "def test_one():\n    assert one() == 1\n\n\ndef test_two():\n    assert two() == 2\n";
const START = {
  "shop.py": '"""A shop."""\n__version__ = "1.0"\n',
  "cart.ts": "/** A cart. */\nexport const cart = [];\n",
  "test_shop.py": TESTS,
};
const NEEDS_NO_TEST = {
  "shop.py": '"""The shop."""\n__version__ = "1.1"\n',
  "cart.ts": "/** The cart. */\nexport const cart = [];\n",
  "mkdocs.yml": "site_name: Shop\n",
  "benchmarks/speed.py": "print(1)\n",
};

/** A commit for each set of edits, on top of the one before. */
const historyOf = (...edits) => checkoutOf(...edits.map((_, at) => Object.assign({}, ...edits.slice(0, at + 1))));

test("backtest gives each commit its findings, newest first, and goes by the config", async () => {
  const cwd = historyOf(
    START,
    NEEDS_NO_TEST,
    { "tools/tidy.py": "A = 1\n" },
    { "test_shop.py": `@pytest.mark.skip\n${TESTS}` },
    { "test_shop.py": `@pytest.mark.skip\n${TESTS.split("\n\n")[0]}` },
  );
  const config = join(folderWith({ "legion.yml": "tdd: { exempt: [tools/**] }" }), "legion.yml");
  const [plain, configured] = await Promise.all([
    legion(["backtest", "--json"], { cwd }),
    legion(["backtest", "--repo", cwd, "--last", "3", "--config", config]),
  ]);
  const { commits } = jsonOf(plain);
  expect([plain.status, commits.map(({ sha }) => sha)]).toEqual([0, git(cwd, "rev-list", "HEAD").split("\n")]);
  expect(commits.map(({ findings }) => findings)).toMatchObject([
    [{ gate: "integrity", level: "explain", message: expect.stringContaining("test_two is gone") }],
    [{ gate: "integrity", level: "block", path: "test_shop.py", line: 2 }],
    [{ gate: "tdd", level: "note", path: "tools/tidy.py" }],
    [],
    [],
  ]);
  expect(configured.stdout).toMatch(/marked skip.*Of 3 commits.*1 \(33.3%\) would be blocked.*In 0, source changes/s);
});

test("verify asks no test of a docstring, a JSDoc comment, a version, the docs' settings or a benchmark", async () => {
  const cwd = historyOf(START, NEEDS_NO_TEST, { "shop.py": "A = 1\n" });
  const [inert, untested] = await Promise.all([
    legion(["verify", "--base", "commit-0", "--head", "commit-1", "--json"], { cwd }),
    legion(["verify", "--base", "commit-1"], { cwd }),
  ]);
  expect([inert.status, jsonOf(inert)]).toEqual([0, { ok: true, findings: [] }]);
  expect([untested.status, untested.stdout]).toEqual([1, expect.stringMatching(/covers shop.py.*--refactor/s)]);
});

test.each([
  { args: ["backtest"], shallow: true, says: /only 1 commit can be judged.*--unshallow/ },
  { args: ["verify", "--base", "HEAD~"], shallow: true, says: /--unshallow/ },
  { args: ["verify", "--base", "nowhere"], says: /no commit nowhere.*Name a branch/ },
  { args: ["backtest", "--last", "0"], says: /a whole number/ },
  { args: ["backtest", "--repo", "absent"], says: /not a git repository/ },
  { args: ["backtest", "--config", "shop.py"], says: /shop\.py/ },
])("$args is refused, saying $says", async ({ args, shallow, says }) => {
  const repo = historyOf(START, { a: "1" }, { a: "2" });
  if (shallow) git(repo, "clone", "--quiet", "--depth=2", `file://${repo}`, "shallow");
  const { status, stderr } = await legion(args, { cwd: shallow ? join(repo, "shallow") : repo });
  expect([status > 0, stderr]).toEqual([true, expect.stringMatching(says)]);
});
