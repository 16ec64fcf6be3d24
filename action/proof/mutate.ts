import { LONGEST_NAME, MOST_LISTED, type Mutation, type Suite } from "../protocol/proof.ts";
import { languageOf } from "../protocol/syntax/language.ts";
import { loadParsers } from "../protocol/syntax/parse.ts";
import type { Change } from "./change.ts";
import { inOrder, type Mutant, mutantsOf } from "./mutants.ts";
import { byId, idOf, type TestCase } from "./reports.ts";
import { type Bench, runSuite } from "./run-tests.ts";

/** While no mutant has been killed, this many are tried whatever the budget: the verdict hangs on them. */
const UNTIL_A_KILL = 12;
const MOST_MUTANTS = 60;

/** A suite that has shown the change to be needed. */
export interface Witness {
  suite: Suite;
  /** The tests that prove the change, and its other new ones. Undefined where the command names no tests. */
  proving?: TestCase[];
  /** The runner can be asked for just those. */
  alone: boolean;
  /** How long that takes. */
  ms: number;
}

async function fateOf(witnesses: Witness[], bench: Bench): Promise<"killed" | "survived" | "invalid"> {
  let loaded = false;
  for (const { suite, proving, alone, ms } of witnesses) {
    const timeoutMs = Math.min(bench.timeoutMs, 5 * ms + 15_000);
    const { run, cases } = await runSuite(suite, { ...bench, timeoutMs }, { only: alone ? proving : undefined });
    const results = byId(cases);
    // A mutant that does not compile fails every run, and says nothing of the tests.
    const failed = proving
      ? proving.some((one) => results.get(idOf(one))?.status === "failed")
      : run.outcome === "failed";
    if (failed || run.outcome === "timed-out") return "killed";
    loaded ||= run.outcome === "passed" || cases.length > 0;
  }
  return loaded ? "survived" : "invalid";
}

/** Breaks the changed lines, one small edit at a time, and counts the edits that the proving tests notice. */
export async function mutate(
  { change, paths, witnesses, until }: { change: Change; paths: string[]; witnesses: Witness[]; until: number },
  bench: Bench,
): Promise<Omit<Mutation, "old_code_failed">> {
  const texts = new Map<string, string>();
  const all: Mutant[] = [];
  for (const path of paths.filter(languageOf)) {
    if (languageOf(path) !== "script") await loadParsers();
    texts.set(path, (await change.text("head", path)) ?? "");
    all.push(...mutantsOf(path, texts.get(path) ?? "", await change.lines("head", path)));
  }
  const lastChance = Date.now() + bench.timeoutMs;
  const eachMs = witnesses.reduce((sum, { ms }) => sum + ms, 0);
  // The output of sixty runs that are meant to fail would bury the log.
  const quiet = { ...bench, log: { group: bench.log.group, line: (text: string) => text } };
  const survivors: Mutant[] = [];
  let [killed, tried] = [0, 0];
  for (const mutant of inOrder(all).slice(0, MOST_MUTANTS)) {
    const undecided = killed === 0 && tried < UNTIL_A_KILL;
    if (Date.now() + eachMs > (undecided ? Math.max(lastChance, until) : until)) break;
    const { path, line, node, replacement } = mutant;
    const text = texts.get(path) ?? "";
    const mutated = text.slice(0, node.from) + replacement + text.slice(node.to);
    const fate = await change.withText(path, mutated, () => fateOf(witnesses, quiet));
    bench.log.line(`${path}:${line}: ${short(node.text)} to ${short(replacement)}: ${fate}`);
    tried++;
    if (fate === "killed") killed++;
    if (fate === "survived") survivors.push(mutant);
  }
  return {
    killed,
    survived: survivors.length,
    untried: all.length - tried,
    survivors: survivors
      .sort((a, b) => a.rank - b.rank)
      .slice(0, MOST_LISTED)
      .map(({ path, line, node, replacement }) => ({ path, line, from: short(node.text), to: short(replacement) })),
  };
}

const short = (code: string) => code.replace(/\s+/g, " ").slice(0, LONGEST_NAME);
