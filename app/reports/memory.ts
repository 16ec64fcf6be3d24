import type { Plan } from "../../action/protocol/results.ts";
import { code, inertBlock, inertLine } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { bullets, paragraphs } from "../text/words.ts";

const ACCOUNT_CHARACTERS = 4000;
const MOST_LISTED = 20;

/** What follows the steps in a plan's comment. */
export function planContext({ impact, lessons = [], lessons_given = [] }: Plan): string {
  const findings = impact?.findings.map(({ title }) => inertLine(title)) ?? [];
  const named = [...new Set([...lessons, ...lessons_given])];
  return paragraphs(
    findings.length > 0 && paragraphs("**Impact beyond these files**", bullets(findings)),
    named.length > 0 && paragraphs("**Lessons that bear on it**", bullets(named.map(code))),
  );
}

export function retroComment(retro: { implementer?: string; summary: string; lessons: string[] }): string {
  const { implementer, summary, lessons } = retro;
  const told = (text: string) => inertBlock(clip(text, ACCOUNT_CHARACTERS));
  return paragraphs(
    "### Retro",
    implementer && paragraphs("**The implementer**", told(implementer), "**A fresh reader**"),
    told(summary),
    lessons.length > 0
      ? paragraphs("**Lessons**", bullets(lessons.slice(0, MOST_LISTED).map(code)))
      : "No lesson was worth keeping.",
  );
}
