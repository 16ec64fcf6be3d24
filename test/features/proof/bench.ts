import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { prove } from "../../../action/proof/prove.ts";
import { git } from "../../../action/workspace/git.ts";
import { judgeProof, proofFindings } from "../../../app/features/proof/judge.ts";
import { planProof } from "../../../app/features/proof/plan.ts";
import { PROOF_KEYS } from "../../../app/features/proof/types.ts";
import { edited, filesOf } from "./project.ts";

/** A git repository with one commit for each set of files, at the last of them. */
export function checkoutOf(...commits) {
  const workspace = mkdtempSync(join(tmpdir(), "legion-proof-"));
  onTestFinished(() => rmSync(workspace, { recursive: true, force: true }));
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  const run = (...args) => execFileSync("git", [...identity, ...args], { cwd: workspace });
  run("init", "-q");
  for (const [index, files] of commits.entries()) {
    for (const path of Object.keys(commits[index - 1] ?? {})) rmSync(join(workspace, path));
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(workspace, path)), { recursive: true });
      writeFileSync(join(workspace, path), text);
    }
    run("add", "-Af");
    run("commit", "-qm", "Change");
    run("tag", `commit-${index}`);
  }
  return workspace;
}

/** The whole `tdd` gate, from the list of files to the judgement. `setUp(workspace)` may return variables. */
export async function proveChange({ base, edits, tdd = {}, setUp }) {
  const plan = planProof(filesOf(base, edits), PROOF_KEYS.tdd.parse({ mutation_seconds: 0, ...tdd }));
  const workspace = checkoutOf(base, edited(base, edits));
  const { signal } = new AbortController();
  const run = (args, stdin) => git(args, { cwd: workspace, gitDir: join(workspace, ".git"), stdin, signal });
  const proof = await prove({
    assignment: { brief: plan.brief },
    repository: { base: "commit-0", sha: "commit-1", workspace, inHistory: run, inWorkspace: run },
    workspace,
    env: { PATH: process.env.PATH, ...setUp?.(workspace) },
    log: { line: (text) => text, group: (_title, work) => work() },
    signal,
  });
  return { ...judgeProof(plan, proof), proof, workspace, findings: proofFindings(plan, proof) };
}
