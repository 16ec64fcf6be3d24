import { createHash } from "node:crypto";
import type { GateRecord } from "../../engine/verdict.ts";
import { code, inertLine } from "../../text/inert.ts";
import { clip, shorten } from "../../text/shorten.ts";
import { bullets, count, folded, paragraphs } from "../../text/words.ts";

/** What the steps found, in Markdown, for the description of the pull request. */
export interface Brief {
  /** Stands in for the bare list of criteria. */
  criteria: string;
  rest: string;
}

export interface Passed {
  name: string;
  reason: string;
  record: GateRecord;
}

interface Case {
  criteria: string[];
  steps: Passed[];
  /** Undefined when there are too many to list. */
  files: { path: string; lines: number }[] | undefined;
  pullUrl: string;
}

const MOST_TO_LOOK_AT = 3;
const MAX_SECTION = 6000;
const SECONDARY = /(?:^|[/._-])(?:tests?|specs?|docs?|fixtures?|snap|lock)(?:[/._-]|$)/i;

/** It knows no step by name: each says what it has to say in its record. What needs a second thought comes first. */
export function briefOf(given: Case): Brief {
  const { steps } = given;
  const records = steps.map(({ record }) => record);
  const section = (title: string, text: string) => text && paragraphs(`## ${title}`, shorten(text, MAX_SECTION));
  const overrules = records
    .flatMap(({ overrules = [] }) => overrules)
    .map(({ what, by, why }) => `${inertLine(clip(what, 500))} — by ${code(by)}: ${inertLine(clip(why, 1000))}`);
  const firstLine = ({ reason }: Passed) => reason.split("\n", 1).join();
  const outcomes = steps.map((step) => `${code(step.name)}: ${firstLine(step)}`);
  const checked = steps.flatMap((step) => (step.record.inCase ? `${step.record.inCase}: ${firstLine(step)}` : []));
  return {
    criteria: criteriaWithEvidence(given),
    rest: paragraphs(
      section("Let through on someone's word", bullets(overrules)),
      section("Before you approve", bullets(records.flatMap(({ warnings = [] }) => warnings))),
      section("Checked", bullets(checked)),
      ...records.map(({ told }) => told && section(told.title, told.text)),
      lookFirst(given),
      folded("Notes", shorten(bullets(records.flatMap(({ notes = [] }) => notes)), MAX_SECTION)),
      folded("Every step", shorten(bullets(outcomes), MAX_SECTION)),
      ...records.map(({ details }) => details && folded(details.title, details.text)),
    ),
  };
}

function criteriaWithEvidence({ criteria, steps }: Case): string {
  const shown = new Map(steps.flatMap(({ record }) => record.criteria ?? []).map((one) => [one.text, one.evidence]));
  const lines = [...new Set([...criteria, ...shown.keys()])].map((text) => {
    const [criterion, evidence] = [inertLine(clip(text, 2000)), shown.get(text)];
    return evidence ? `✅ ${criterion} — ${evidence}` : `${criterion} — not tried end to end`;
  });
  return bullets(lines);
}

/** What a step points to, and then the largest edits, with tests and the like last. */
function lookFirst({ steps, files = [], pullUrl }: Case): string | false {
  const pointed = steps.flatMap(({ record }) => record.lookAt ?? []);
  const rank = ({ path }: { path: string }) => (pointed.includes(path) ? 0 : SECONDARY.test(path) ? 2 : 1);
  const first = files.toSorted((a, b) => rank(a) - rank(b) || b.lines - a.lines).slice(0, MOST_TO_LOOK_AT);
  const links = first.map(({ path, lines }) => {
    const anchor = createHash("sha256").update(path).digest("hex");
    return `[${code(clip(path, 300))}](${pullUrl}/files#diff-${anchor}) (${count(lines, "line")})`;
  });
  const others = files.length > first.length ? ` ${count(files.length, "file")} changed in all.` : "";
  return links.length > 0 && `**Look first at** ${links.join(", then ")}.${others}`;
}
