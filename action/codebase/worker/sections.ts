import type { Section } from "../../equipment.ts";
import { untrusted } from "../../prompt/prompt.ts";
import type { ImpactReport } from "../../protocol/codebase.ts";
import type { Role } from "../../protocol/results.ts";
import type { ChosenLesson } from "../lessons/rank.ts";

const BLIND_SPOTS = `Code worked it out from imports and history. Importing a file does not always mean being affected, so \
open what it names before you report it. It cannot see names in strings, routes, templates, configuration, fixtures, \
stored data, documentation, or who calls a method. Looking for those is your part.`;

export const INDEX_SECTION: Section = [
  "The codebase index",
  "Your `codebase_` tools say what imports a file, which tests cover it, what it offers and who uses a name. Ask them before you search.",
];

export function impactSection(of: "the plan's files" | "the change", impact: ImpactReport): Section {
  const { dependants, tests, findings } = impact;
  const lines = [
    `Dependants, nearest first: ${dependants.join(", ") || "none found"}`,
    `Other tests that cover it: ${tests.join(", ") || "none found"}`,
    ...findings.map(({ severity, title, body }) => `- ${severity}: ${title}. ${body}`),
  ];
  return ["Impact analysis", `This is the reach of ${of}. ${BLIND_SPOTS}\n\n${untrusted(lines.join("\n"))}`];
}

/** Agents wrote these and no reviewer read them, so they are fenced although they come from the default branch. */
export function lessonsSection(role: Role, lessons: ChosenLesson[]): Section {
  const use =
    role === "retro"
      ? "These are on record already. Update one rather than saying it again."
      : "These may bear on your work. Check each against the code. Give the paths of those that helped as `lessons_used`, or an empty list.";
  return ["Lessons from earlier tasks", `${use}\n\n${untrusted(lessons.map(({ text }) => text).join("\n\n"))}`];
}
