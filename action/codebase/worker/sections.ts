import type { Section } from "../../equipment.ts";
import { untrusted } from "../../prompt/prompt.ts";
import type { ImpactReport } from "../../protocol/codebase.ts";
import type { Role } from "../../protocol/results.ts";
import { describeImpact } from "../impact.ts";
import type { ChosenLesson } from "../lessons/rank.ts";
import { shorten } from "../text.ts";

const BLIND_SPOTS = `Code worked it out from imports, declared types and history, so open what it names before you report \
it. It cannot see names in strings, templates, configuration, fixtures, stored data or documentation, and it only guesses \
at a method whose receiver has no declared type. Looking for those is your part.`;
const SECTION_CHARACTERS = 16_000;

export const INDEX_SECTION: Section = [
  "The codebase index",
  "Your `codebase_` tools say what imports a file, which tests cover it, what it offers and who uses a name. Ask them before you search.",
];

export function impactSection(of: "the plan's files" | "the change", impact: ImpactReport): Section {
  const text = shorten(describeImpact(impact), SECTION_CHARACTERS);
  return ["Impact analysis", `This is the reach of ${of}. ${BLIND_SPOTS}\n\n${untrusted(text)}`];
}

export const framesSection = (frames: string): Section => [
  "The stack trace in this repository",
  `The issue has a stack trace. These are its frames as the code stands now, in the trace's order. The trace may come from an older version, and the fault need not be where it ends.\n\n${untrusted(frames)}`,
];

/** Agents wrote these and no reviewer read them, so they are fenced although they come from the default branch. */
export function lessonsSection(role: Role, lessons: ChosenLesson[]): Section {
  const use =
    role === "retro"
      ? "These are on record already. Update one rather than saying it again."
      : "These may bear on your work. Check each against the code. Give the paths of those that helped as `lessons_used`, or an empty list.";
  return ["Lessons from earlier tasks", `${use}\n\n${untrusted(lessons.map(({ text }) => text).join("\n\n"))}`];
}
