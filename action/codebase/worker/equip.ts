import { z } from "zod";
import type { Equip, RunSetting, Section } from "../../equipment.ts";
import { messageOf } from "../../failure.ts";
import { callsTools } from "../../protocol/assignment.ts";
import { Plan } from "../../protocol/results.ts";
import { type Knowledge, learn } from "./knowledge.ts";
import { INDEX_SECTION, impactSection, lessonsSection } from "./sections.ts";

const filesOf = (plan: Plan | undefined): string[] => plan?.steps.flatMap(({ files }) => files) ?? [];

/** A run can do without any of this, so what goes wrong here is a note. */
export const equip: Equip = async (setting) => {
  const { assignment, note, signal } = setting;
  const { role, handoffs } = assignment;
  async function attempt<Value>(make: () => Value | Promise<Value>): Promise<Value | undefined> {
    try {
      return await make();
    } catch (error) {
      signal.throwIfAborted();
      note(`The codebase index failed, and the ${role} went on without it. ${messageOf(error)}`);
      return undefined;
    }
  }

  const wanted = wantedBy(setting);
  const known = await attempt(() => learn(setting, wanted));
  const files = [...assignment.planned, ...filesOf(Plan.safeParse(handoffs.previous_draft).data)];
  const lessons = (await attempt(() => known?.lessonsFor([...files, ...known.changed]))) ?? [];
  const analysis = await attempt(() => analysisFor(setting, known));
  const sections: Section[] = [];
  if (known?.tools.length) sections.push(INDEX_SECTION);
  if (lessons.length > 0) sections.push(lessonsSection(role, lessons));
  if (analysis) sections.push(analysis);

  return {
    tools: known?.tools,
    sections,
    async finish(result) {
      if (role !== "planner" && role !== "implementer") return result;
      const lessons_given = lessons.length > 0 ? lessons.map(({ path }) => path) : undefined;
      const amended = { ...z.looseObject({}).parse(result), lessons_given };
      if (role === "implementer") return amended;
      const planned = filesOf(Plan.parse(result));
      return {
        ...amended,
        impact: await attempt(() => known?.impactOf(planned)),
        lessons: await attempt(() => known?.lessonsFor(planned).map(({ path }) => path)),
      };
    },
  };
};

function wantedBy({ assignment }: RunSetting) {
  const { role, writes, codebase } = assignment;
  return {
    tools: Boolean(codebase?.index && callsTools(assignment)),
    impact: Boolean(codebase?.impact && (role === "planner" || role === "reviewer")),
    lessons: Boolean(
      codebase?.lessons && (role === "planner" || role === "implementer" || (role === "retro" && writes)),
    ),
  };
}

function analysisFor({ assignment: { role, handoffs } }: RunSetting, known?: Knowledge): Section | undefined {
  const ofPlan = role === "critic" ? Plan.safeParse(handoffs.plan).data?.impact : undefined;
  if (ofPlan) return impactSection("the plan's files", ofPlan);
  const ofChange = role === "reviewer" ? known?.impactOf(known.changed) : undefined;
  return ofChange && impactSection("the change", ofChange);
}
