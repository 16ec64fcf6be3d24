import { bullets, count, paragraphs } from "../../text/words.ts";
import type { Link } from "../onboarding/pull-text.ts";

/** One thing that the doctor looked at. Its texts are Markdown. */
export type Finding =
  | { level: "ok"; topic: string; says: string }
  | { level: "warning" | "failure"; topic: string; says: string; remedy: string; link?: Link };

export function findingsOn(topic: string) {
  return {
    ok: (says: string): Finding => ({ level: "ok", topic, says }),
    warning: (says: string, remedy: string, link?: Link): Finding => ({ level: "warning", topic, says, remedy, link }),
    failure: (says: string, remedy: string, link?: Link): Finding => ({ level: "failure", topic, says, remedy, link }),
  };
}

export const NOT_TRIED = "Not tried";

/** Nothing to mend, and no word of health either. */
export const notTried = (says: string): Finding => findingsOn(NOT_TRIED).ok(says);

/** What only a probe run can show. */
export const NO_PROBE = notTried("The runner, the model keys, `setup` and the test command, which need a probe run.");

/** The problems, or with none the word that all is well. */
export function orElse(problems: (Finding | false | undefined)[], well: Finding): Finding[] {
  const found = problems.filter((problem) => problem !== false && problem !== undefined);
  return found.length > 0 ? found : [well];
}

export function hasFailure(findings: Finding[]): boolean {
  return findings.some(({ level }) => level === "failure");
}

const MARKS = { failure: "❌", warning: "⚠️", ok: "✅" };

export function tally(findings: Finding[]): string {
  const of = (level: Finding["level"]) => findings.filter((finding) => finding.level === level).length;
  const problems = of("failure") > 0 ? count(of("failure"), "problem") : "no problems";
  return of("warning") > 0 ? `${problems}, ${count(of("warning"), "warning")}` : problems;
}

function remedyOf(finding: Finding): string {
  if (finding.level === "ok") return "";
  const { remedy, link } = finding;
  return link ? ` ${remedy} [${link.label}](${link.url})` : ` ${remedy}`;
}

/** What needs mending comes first. */
export function doctorComment({
  title,
  findings,
  next,
}: {
  title: string;
  findings: Finding[];
  next?: string;
}): string {
  const lines = Object.entries(MARKS).flatMap(([level, mark]) =>
    findings
      .filter((finding) => finding.level === level)
      .map((one) => `${one.topic === NOT_TRIED ? "➖" : mark} **${one.topic}:** ${one.says}${remedyOf(one)}`),
  );
  return paragraphs(`### ${title}: ${tally(findings)}`, bullets(lines), next);
}
