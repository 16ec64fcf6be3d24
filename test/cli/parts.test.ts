import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WrongCall } from "../../app/cli/exit.ts";
import { readSource } from "../../app/cli/local/source.ts";
import { plainText } from "../../app/cli/plain-text.ts";
import { freeBranchName } from "../../app/cli/try/deliver.ts";
import { issueFor } from "../../app/cli/try/issue.ts";
import { runChild } from "../../app/sandbox/runner/child.ts";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { eventually, folderWith, git, isRunning, repositoryWith } from "./legion.ts";

test.each([
  { title: "Add a --quiet flag", taken: [], branch: "legion/add-a-quiet-flag" },
  { title: "Fix", taken: ["legion/Fix", "legion/fix-2/old"], branch: "legion/fix-3" },
  { title: "Fix", taken: ["legion"], branch: "legion-fix" },
  { title: "修正", taken: [], branch: "legion/result" },
])("the branch for $title beside $taken is $branch", ({ title, taken, branch }) => {
  expect(freeBranchName(title, taken)).toBe(branch);
});

test("no part of a goal is lost to the title", () => {
  expect(issueFor("Title\n\nMore")).toEqual({ title: "Title", body: "More" });
  const long = `${"word ".repeat(100)}end\nMore`;
  expect(issueFor(long).body).toBe(long);
  expect(issueFor(long).title.length).toBeLessThanOrEqual(120);
});

test.each([
  ["**`a_b`** [failed](https://example.com)<!-- mark -->", "a_b failed"],
  ["Returns List<int>\n\n- one\n- two", "Returns List<int>\n- one\n- two"],
])("%j is shown as %j", (markdown, shown) => {
  expect(plainText(markdown)).toBe(shown);
});

test("--repo must be the top of a repository with a commit", async () => {
  const empty = folderWith();
  git(empty, "init", "--quiet");
  await expect(readSource(empty)).rejects.toThrow("no commits yet");
  await expect(readSource(folderWith())).rejects.toThrow(WrongCall);
  await expect(readSource(join(empty, "typo"))).rejects.toThrow("does not exist");
  await expect(readSource(join(repositoryWith({ "src/a": "" }), "src"))).rejects.toThrow("a folder inside one");
});

describe("the process runner", () => {
  async function check(command) {
    const source = repositoryWith({ "a.py": "first" });
    const dir = folderWith();
    const runner = processRunner({ dir, appUrl: () => "", checks: { lint: command }, secrets: {} });
    const sha = git(source, "rev-parse", "HEAD");
    const end = await runner.check({ name: "lint", gitDir: source, sha, signal: new AbortController().signal });
    expect(readdirSync(dir)).toEqual([]);
    return end;
  }

  test("turns error commands into annotations", async () => {
    const end = await check('echo "::error title=A%2CB,file=$PWD/a.py,line=3::$(cat a.py)%0Anext"; exit 1');
    expect(end.conclusion).toBe("failure");
    expect(end.annotations).toEqual([{ path: "a.py", line: 3, title: "A,B", message: "first\nnext" }]);
  });

  test("hides masked values, and obeys no command while commands are stopped", async () => {
    const lines = ["::add-mask::s3cret", "::stop-commands::t", "::add-mask::key", "::t::", "::error::key s3cret"];
    const { log } = await check(`printf '%s\\n' '${lines.join("' '")}'`);
    expect(log).toBe("::add-mask::key\n##[error]key ***\n");
  });

  test("keeps both ends of a long log", async () => {
    const { log } = await check("echo start; yes | head -c 3000000; echo end");
    expect(log.length).toBeLessThan(600_000);
    expect(log).toMatch(/^start.*left out.*end\n$/s);
  });

  test("ends what a check leaves running", async () => {
    const { conclusion, log } = await check("sleep 600 & echo $!");
    expect(conclusion).toBe("success");
    await eventually(() => isRunning(log.trim())).toBe(false);
  });

  test("fails a job that passes its time limit", async () => {
    const job = { program: "/bin/sh", args: ["-c", "sleep 600"], cwd: folderWith(), env: { PATH: process.env.PATH } };
    const end = await runChild({ ...job, signal: new AbortController().signal, timeoutMs: 20 });
    expect(end).toEqual({ conclusion: "failure", timedOut: true, log: expect.stringContaining("time limit") });
  });
});
