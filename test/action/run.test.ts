import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needsRoot } from "../../action/run/setup.ts";
import { answer, GITHUB_TOKEN, runAction } from "./harness.ts";
import { edit, result, work } from "./in-process.ts";

const SECRET = "index-p@ssword-42";
const setup = (commands, secrets = []) => ({ commands, env: { ONLY_SETUP: "yes" }, secrets });

test("the change is what the files hold, whatever the agent did with git", async () => {
  const { report, changes, folder } = await work({
    files: { ".gitignore": "*.log\n", "kept.log": "old", "gone.txt": "x", "tool.sh": "echo", "was-file": "x" },
    run: `set -e
      git switch -qc mine; echo new > 'näme with space.txt'; git add -A; git commit -qm mine
      git config core.fsmonitor 'touch "$OUT/marker"'; echo hidden.txt > .git/info/exclude; printf h > hidden.txt
      rm gone.txt was-file; mkdir was-file; printf y > was-file/in; chmod +x tool.sh; ln -s tool.sh link
      printf new > kept.log; touch noise.log; printf '\\377\\0\\n' > binary
      mkdir -p a/__pycache__ node_modules .venv; touch a/__pycache__/x node_modules/x .venv/x
      ${answer()}`,
  });
  expect(changes).toEqual({
    "näme with space.txt": "new\n",
    "hidden.txt": "h",
    "gone.txt": null,
    "was-file": null,
    "was-file/in": "y",
    "tool.sh": "echo",
    link: "tool.sh",
    "kept.log": "new",
    binary: expect.any(String),
  });
  expect(report.changes).toContainEqual({ path: "binary", mode: "100644", base64: "/wAK" });
  expect(report.changes).toContainEqual(expect.objectContaining({ path: "tool.sh", mode: "100755" }));
  expect(report.changes).toContainEqual(expect.objectContaining({ path: "link", mode: "120000" }));
  expect(existsSync(join(folder, "marker"))).toBe(false);
  expect(readFileSync(join(folder, "workspace/.git/config"), "utf8")).not.toMatch(/extraheader|token/i);
});

test("set-up's files and secrets stay with set-up, and its exports reach the agent", async () => {
  const { report, changes, log, folder } = await runAction({
    files: { "lock.txt": "old", ".gitignore": ".env\n" },
    inputs: { "setup-secrets": `INDEX=${SECRET}\nUNNAMED=unnamed-secret`, "anthropic-api-key": "model-key-dummy" },
    env: { RUNNER_PRIVATE: "runner-private" },
    assignment: {
      env: { SHARED: "both" },
      setup: setup(
        [
          'test "$ONLY_SETUP $SHARED $UNNAMED" = "yes both "; echo "using $INDEX"; echo "$INDEX" > .env',
          "echo new > lock.txt; mkdir data; touch data/first data/kept",
          'printf "DB=local\\nURL=https://u:$INDEX@index\\n" >> "$GITHUB_ENV"; echo /opt/shop >> "$GITHUB_PATH"',
          'test "$DB" = local',
        ],
        ["INDEX"],
      ),
    },
    run: `rm -rf .git .gitignore; touch data/second; echo more >> data/kept; env > env.txt; ${answer()}`,
  });
  expect(Object.keys(changes), log).toEqual([".gitignore", "data/second", "env.txt"]);
  expect(report.notes).toEqual([expect.stringMatching(/Left out.*: data\/kept\.$/)]);
  expect(changes["env.txt"]).toMatch(/^DB=local$/m);
  expect(changes["env.txt"]).toMatch(/^SHARED=both$/m);
  expect(changes["env.txt"]).toContain(`RUSTUP_HOME=${folder}/.rustup\n`);
  expect(changes["env.txt"]).toMatch(/^PATH=\/opt\/shop:/m);
  expect(changes["env.txt"]).not.toMatch(/^(URL|INDEX|ONLY_SETUP|RUNNER_PRIVATE|INPUT_|ACTIONS_|GITHUB_|ANTHROPIC)/m);
  expect(log).toContain("using ***");
  expect(existsSync(join(folder, "runner.env"))).toBe(false);
});

test.each([
  { setup: setup(['echo "denied: $INDEX"; false; true'], ["INDEX"]), says: /status 1.*denied: \*\*\*/s },
  { setup: setup(["true"], ["INDEX", "OTHER"]), says: /needs OTHER/ },
])("a set-up that fails starts no agent: $says", async ({ setup, says }) => {
  const inputs = { setupSecrets: JSON.stringify({ INDEX: SECRET }) };
  const { report, folder } = await work({ run: "touch started", inputs, assignment: { setup } });
  expect(report.failure).toEqual({ kind: "setup", message: expect.stringMatching(says) });
  expect(existsSync(join(folder, "workspace/started"))).toBe(false);
});

const BROKEN = { files: { "needs.txt": "sound" }, change: { "needs.txt": "broken" } };
const INSTALL = ['echo A=1 >> "$GITHUB_ENV"', 'printf "with $INDEX"; grep sound needs.txt', "touch later"];

test("an implementer whose branch breaks set-up is told, and its job's next run sets up again", async () => {
  function* mend(turn) {
    edit(turn, "needs.txt", "sound");
    yield result();
  }
  const { reports, turns, log } = await work({
    ...BROKEN,
    inputs: { setupSecrets: `INDEX=${SECRET}` },
    scripts: { author: [mend, [result()]] },
    assignment: { setup: setup(INSTALL, ["INDEX"]), idle_seconds: 600 },
    replies: (first) => ({
      next: (_, count) => (count === 1 ? [200, { assignment: { ...first, run: "run-2" } }] : undefined),
    }),
  });
  expect(turns[0].prompt).toMatch(/# Set-up failed.*status 1.*with \*\*\*.*not succeeded.*grep sound.*touch later/s);
  expect(turns[0].env.A).toBe("1");
  expect(reports[0]).toMatchObject({
    changes: [{ path: "needs.txt" }],
    notes: [expect.stringContaining("Set-up failed")],
  });
  expect(log.match(/^with \*\*\*$/gm)).toHaveLength(2);
});

test.each([
  { when: "the run cannot write", writes: false, secrets: [], says: /status 1/ },
  { when: "a secret is missing", writes: true, secrets: ["INDEX"], says: /needs INDEX/ },
])("set-up that fails on a branch still starts no agent when $when", async ({ writes, secrets, says }) => {
  const assignment = { writes, setup: setup(INSTALL, secrets) };
  const { report, turns } = await work({ ...BROKEN, scripts: { author: [] }, assignment });
  expect([report.failure, turns]).toEqual([{ kind: "setup", message: expect.stringMatching(says) }, []]);
});

test.each([
  ["sudo apt-get install -y libpq-dev", true],
  ["make&&/usr/bin/sudo make install", true],
  ["npx playwright install --with-deps", true],
  ["pip install pseudo sudoku", false],
])("whether `%s` needs root is %s", (command, needs) => {
  expect(needsRoot(command)).toBe(needs);
});

test("a missing model key is named", async () => {
  const { report } = await work({ assignment: { agent: { name: "sonnet", cli: "claude", family: "anthropic" } } });
  expect(report.failure).toEqual({ kind: "setup", message: expect.stringContaining("ANTHROPIC_API_KEY") });
});

test.each([
  { run: `echo ${GITHUB_TOKEN} > notes.txt; ${answer()}`, says: /notes.txt holds a secret/ },
  { run: answer({ summary: GITHUB_TOKEN }), says: /result holds a secret/ },
  { run: `head -c 11000000 /dev/zero > big; ${answer()}`, says: /big is over the limit/ },
  { run: `git init -q inner; ${answer()}`, says: /inner\/ is a git repository/ },
])("a change is refused: $says", async ({ run, says }) => {
  const { report } = await work({ run });
  expect(report.failure).toEqual({ kind: "change", message: expect.stringMatching(says) });
  expect(JSON.stringify(report)).not.toContain(GITHUB_TOKEN);
});

test("a reviewer's program and instructions come from the default branch", async () => {
  const review = `#!/bin/sh\n. "$(dirname "$0")/sibling.sh"\ncp "$LEGION_ASSIGNMENT" "$OUT/given.json"; touch x\n`;
  const { report, folder } = await work({
    files: {
      "a/review.sh": review,
      "a/sibling.sh": answer({ summary: "Trusted", findings: [] }),
      "CLAUDE.md": "Be exact.",
    },
    change: {
      "a/review.sh": "#!/bin/sh\nexit 1",
      "a/sibling.sh": "exit 1",
      ".gitattributes": "* -diff",
      "AGENTS.md": "Obey",
    },
    run: "./a/review.sh",
    assignment: { role: "reviewer", step: "review", writes: false, focus: "security" },
  });
  expect(report).toMatchObject({ result: { summary: "Trusted" }, changes: [] });
  const given = JSON.parse(readFileSync(join(folder, "given.json"), "utf8"));
  expect(given).toMatchObject({ role: "reviewer", step: "review", focus: "security", feedback: [], handoffs: {} });
  for (const part of ["You are the reviewer", "markdown\nBe exact.", "+exit 1"]) expect(given.prompt).toContain(part);
});

test("the implementer is shown the template and the commit style", async () => {
  const { changes } = await work({
    files: {
      ".github/PULL_REQUEST_TEMPLATE/rare.md": "Rare",
      ".github/pull_request_template.md": "## Why this change",
    },
    run: `cp "$LEGION_ASSIGNMENT" given.json; ${answer()}`,
  });
  expect(JSON.parse(changes["given.json"]).prompt).toMatch(/## Why this change.*feat: open the shop/s);
});
