import { UserError } from "../../../errors.ts";
import type { Terminal } from "../../../runtime/cli-command.ts";
import { count } from "../../../text/words.ts";
import { type Finding, withOutput } from "../finding.ts";
import { proofFindings, whatWasProved } from "../judge.ts";
import { needsRun, planProof } from "../plan.ts";
import { completed, configOf } from "./local-config.ts";
import { DEEPEN, integrityOf, needingTests, openRepository, type Repository } from "./local-git.ts";
import { proveInCopy } from "./local-proof.ts";
import { printFindings } from "./print.ts";

const USUAL_BASES = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

export async function verify(options: Record<string, string | undefined>, terminal: Terminal): Promise<number> {
  const repository = await openRepository(options.repo ?? ".", terminal);
  if (await repository.isShallow())
    throw terminal.wrongCall(`This is a shallow clone, which may lack the base. ${DEEPEN}`);
  const baseName = options.base ?? (await usualBase(repository, terminal));
  const headName = options.head ?? "HEAD";
  const [base, head] = [await repository.resolve(baseName), await repository.resolve(headName)];
  const mergeBase = (await repository.git("merge-base", base, head).catch(() => "")).trim();
  if (!mergeBase)
    throw terminal.wrongCall(`${headName} and ${baseName} share no history. Give --base the branch that it left.`);
  const config = await completed(await configOf(repository, { sha: base, file: options.config }, terminal), {
    repository,
    base,
    head,
  });
  if (!options.head && (await repository.git("--no-optional-locks", "status", "--porcelain", "-uno").catch(() => "")))
    terminal.warn("Only commits are judged, and some edits are not committed.");

  const diff = await repository.diff(mergeBase, head);
  const { files } = diff;
  terminal.say(`${headName} changes ${count(files.length, "file")} from ${baseName}.`);
  terminal.progress("Reading the change");
  const integrity = await integrityOf(repository, diff);

  const refactor = options.refactor !== undefined;
  const plan = planProof(files, config.tdd, config.codebase.lessons_folder, { refactor, withoutCi: true });
  const needed = { ...plan, claims: await needingTests(repository, diff, plan.claims) };
  const proof = needsRun(plan)
    ? await proveInCopy({ repository, base, head, config, brief: plan.brief }, terminal)
    : undefined;
  if (terminal.signal.aborted) throw new UserError("Interrupted.");
  const tdd = proofFindings(needed, proof, { refactor });

  const proved = whatWasProved(needed, proof, { refactor });
  report(terminal, { gate: "integrity", findings: integrity, passed: "No test or check is weakened." });
  report(terminal, { gate: "tdd", findings: tdd, passed: proved });
  const findings = [...integrity, ...tdd];
  const [blocks = 0, explains = 0] = ["block", "explain"].map(
    (level) => findings.filter((one) => one.level === level).length,
  );
  terminal.say();
  if (findings.some(({ needsTest }) => needsTest)) terminal.say("If behaviour is unchanged, run this with --refactor.");
  if (blocks > 0) terminal.say(["red", `Blocked by ${count(blocks, "finding")}.`]);
  else
    terminal.say(
      ["green", "Nothing blocks."],
      explains > 0 ? ` A reviewer will want a reason for ${count(explains, "finding")}.` : "",
    );
  terminal.result({ ok: blocks === 0, findings });
  return blocks === 0 ? 0 : 1;
}

async function usualBase(repository: Repository, terminal: Terminal): Promise<string> {
  for (const name of USUAL_BASES) if (await repository.resolve(name).catch(() => undefined)) return name;
  throw terminal.wrongCall("This repository has no main or master. Give --base the branch that the change is for.");
}

function report(
  terminal: Terminal,
  { gate, findings, passed }: { gate: string; findings: Finding[]; passed: string },
): void {
  terminal.say();
  terminal.say(["bold", gate]);
  // What `tdd` has proved stands beside what needs a reason.
  const against = gate === "tdd" ? ["block"] : ["block", "explain"];
  if (!findings.some(({ level }) => against.includes(level))) terminal.say("  ", ["green", "passed".padEnd(8)], passed);
  printFindings(terminal, findings);
  for (const { output } of findings.map(withOutput))
    if (output) terminal.say(["dim", `\n${output}`.replace(/^(?=.)/gm, "    ")]);
}
