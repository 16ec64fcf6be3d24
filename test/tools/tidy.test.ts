import { expect, test } from "vitest";
import { stringify } from "yaml";
import { edit, result, work } from "../action/in-process.ts";
import { requireProgram } from "../support/tools.ts";

const HOOKS = ".pre-commit-config.yaml";
const hooks = (...list) =>
  stringify({
    repos: [{ repo: "local", hooks: list.map((hook) => ({ name: hook.id, language: "system", ...hook })) }],
  });
const FORMAT = { id: "format", entry: "ruff format", types: ["python"] };
const NO_TODO = { id: "no-todo", language: "pygrep", entry: "TODO" };

/** Set-up puts the programs where `uv sync` would, which is not on the PATH. */
function tidied({ turns, ...repository }) {
  const install = `mkdir -p .venv/bin; ln -s ${["pre-commit", "ruff"].map(requireProgram).join(" ")} .venv/bin
    echo "PRE_COMMIT_HOME=$OUT/hooks" >> "$GITHUB_ENV"`;
  const author = turns.map(
    (files) =>
      function* (turn) {
        for (const [path, text] of Object.entries(files)) edit(turn, path, text);
        yield result();
      },
  );
  const setup = { commands: [install], env: {}, secrets: [] };
  return work({ ...repository, scripts: { author }, assignment: { tidy: {}, setup } });
}

test("the default branch's hooks format old and new files, and what they still refuse goes back to the agent", async () => {
  const { report, changes, turns, log } = await tidied({
    files: { [HOOKS]: hooks(FORMAT, NO_TODO), "cart.py": "a = 1\n", "untouched.py": "b=2 # TODO" },
    change: { [HOOKS]: hooks() },
    turns: [{ "cart.py": "a=2", "new tax.py": "c=3 # TODO" }, { "new tax.py": "c=4" }],
  });
  expect(changes, log).toEqual({ "cart.py": "a = 2\n", "new tax.py": "c = 4\n" });
  expect(turns[1].prompt).toContain("new tax.py:1:c = 3  # TODO");
  expect(turns[1].prompt).not.toContain("untouched");
  expect(report.notes).toEqual([]);
});

test.each([
  { when: "the config is invalid", config: "repos: 3" },
  { when: "a hook cannot be fetched", config: stringify({ repos: [{ repo: "./gone", rev: "v1", hooks: [] }] }) },
  { when: "a hook's program is missing", config: hooks({ id: "lint", entry: "no-such-linter" }) },
])("the agent is not sent back when $when", async ({ config }) => {
  const { report, turns, log } = await tidied({ files: { [HOOKS]: config }, turns: Array(3).fill({ "a.py": "" }) });
  expect(turns.length, log).toBe(1);
  expect(report).toMatchObject({ outcome: "finished", notes: [expect.stringContaining("could not run")] });
});
