import { setImmediate } from "node:timers/promises";
import type { Config } from "../../../engine/config.ts";
import { UserError } from "../../../errors.ts";
import type { Terminal } from "../../../runtime/cli-command.ts";
import { count } from "../../../text/words.ts";
import type { Finding, Level } from "../finding.ts";
import { proofFindings } from "../judge.ts";
import { planProof } from "../plan.ts";
import { completed, configOf } from "./local-config.ts";
import { DEEPEN, integrityOf, type LocalDiff, needingTests, openRepository, type Repository } from "./local-git.ts";
import { printFindings } from "./print.ts";

const MOST_PRINTED = 10;

export async function backtest(options: Record<string, string | undefined>, terminal: Terminal): Promise<number> {
  const { repo = ".", last = "100" } = options;
  if (!/^[1-9]\d{0,8}$/.test(last)) throw terminal.wrongCall("Give --last a whole number, 1 or more.");
  const repository = await openRepository(repo, terminal);
  const head = await repository.resolve("HEAD");
  const given = await configOf(repository, { sha: head, file: options.config }, terminal);
  const config = await completed(given, { repository, base: head, head });
  const history = await historyOf(repository, head, Number(last));
  if (history.some(({ parent }) => !parent) && (await repository.isShallow())) {
    const had = count(history.length - 1, "commit");
    throw terminal.wrongCall(`This is a shallow clone, in which only ${had} can be judged. ${DEEPEN}`);
  }

  const commits: { sha: string; findings: Finding[] }[] = [];
  for (const { sha, parent, subject } of history) {
    terminal.progress(`Judging commit ${commits.length + 1} of ${history.length}`);
    await setImmediate();
    if (terminal.signal.aborted) throw new UserError("Interrupted.");
    // A first commit has no tests or checks to weaken.
    const findings = parent ? await judge(repository, await repository.diff(parent, sha), config) : [];
    commits.push({ sha, findings });
    const serious = findings.filter(({ level }) => level !== "note").sort((a, b) => a.level.localeCompare(b.level));
    if (terminal.json || serious.length === 0) continue;
    terminal.say(["bold", sha.slice(0, 7)], ` ${subject}`);
    printFindings(terminal, serious.slice(0, MOST_PRINTED));
    if (serious.length > MOST_PRINTED) terminal.say(`  and ${serious.length - MOST_PRINTED} more`);
  }
  summarise(commits, terminal);
  terminal.result({ commits });
  return 0;
}

/** Whether source with no test is a refactor is for its author to say, and nobody asked, so it is only a note. */
async function judge(repository: Repository, diff: LocalDiff, { tdd, codebase }: Config): Promise<Finding[]> {
  const plan = planProof(diff.files, tdd, codebase.lessons_folder);
  const claims = await needingTests(
    repository,
    diff,
    plan.claims.filter(({ suites }) => suites.length === 0 && plan.unrunnable.length === 0),
  );
  const untested = proofFindings({ ...plan, claims }, undefined).map((one): Finding => ({ ...one, level: "note" }));
  return [...(await integrityOf(repository, diff)), ...untested];
}

async function historyOf({ git }: Repository, head: string, last: number) {
  const log = await git("rev-list", "--first-parent", `--max-count=${last}`, "--format=%H %P%x00%s", head, "--");
  return Array.from(log.matchAll(/^(\w+) (\w*).*\0(.*)$/gm), ([, sha = "", parent, subject]) => ({
    sha,
    parent,
    subject,
  }));
}

function summarise(commits: { findings: Finding[] }[], terminal: Terminal): void {
  const levels: Level[] = ["block", "explain", "note"];
  const gravest = commits.map(({ findings }) =>
    levels.find((level) => findings.some((one) => one.level === level && one.gate === "integrity")),
  );
  const untested = commits.filter(({ findings }) => findings.some(({ gate }) => gate === "tdd")).length;
  const share = (level: Level | undefined) => {
    const some = gravest.filter((one) => one === level).length;
    return `${some} (${((100 * some) / commits.length).toFixed(1)}%)`;
  };
  terminal.say();
  terminal.say(["bold", `Of ${count(commits.length, "commit")}, by the integrity gate:`]);
  terminal.say(`  ${share("block")} would be blocked, until undone or accepted by a person`);
  terminal.say(`  ${share("explain")} would need a reason from their author`);
  terminal.say(`  ${share("note")} would only have notes for the reviewers, which --json lists`);
  terminal.say(`  ${share(undefined)} would pass with nothing to say`);
  terminal.say(
    `In ${untested}, source changes and no test does. The tdd gate would ask for a test, or a declared refactor.`,
  );
  terminal.say("No test was run. `legion verify` runs a branch's.");
}
