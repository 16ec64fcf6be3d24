import { bullets, count, paragraphs } from "../text/words.ts";
import { type Finding, NOT_TRIED } from "./finding.ts";

const MARKS = { failure: "❌", warning: "⚠️", ok: "✅" };

export function tally(findings: Finding[]): string {
  const of = (level: Finding["level"]) => findings.filter((finding) => finding.level === level).length;
  const problems = of("failure") > 0 ? count(of("failure"), "problem") : "no problems";
  return of("warning") > 0 ? `${problems}, ${count(of("warning"), "warning")}` : problems;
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
      .map(
        (one) =>
          `${one.topic === NOT_TRIED ? "➖" : mark} **${one.topic}:** ${one.says}${"remedy" in one ? ` ${one.remedy}` : ""}`,
      ),
  );
  return paragraphs(`### ${title}: ${tally(findings)}`, bullets(lines), next);
}
