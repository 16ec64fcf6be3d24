import { z } from "zod";
import type { Equip, RunSetting, Section } from "../../equipment.ts";
import { messageOf } from "../../failure.ts";
import { callsTools } from "../../protocol/assignment.ts";
import { Plan } from "../../protocol/results.ts";
import { framesIn } from "../traces/frames.ts";
import { type Knowledge, learn } from "./knowledge.ts";
import { framesSection, INDEX_SECTION, impactSection, lessonsSection } from "./sections.ts";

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
  const frames = await attempt(() => known?.frames());
  const sections: Section[] = [];
  if (known?.tools.length) sections.push(INDEX_SECTION);
  if (lessons.length > 0) sections.push(lessonsSection(role, lessons));
  if (frames) sections.push(framesSection(frames));
  if (analysis) sections.push(analysis);

  return {
    tools: known?.tools,
    sections,
    async finish(result) {
      if (role !== "planner" && role !== "implementer") return result;
      const lessons_given = lessons.length > 0 ? lessons.map(({ path }) => path) : undefined;
      const amended = { ...z.looseObject({}).parse(result), lessons_given };
      if (role === "implementer") return amended;
      const plan = Plan.parse(result);
      const planned = filesOf(plan);
      return {
        ...amended,
        impact: await attempt(() => known?.impactOfPlan({ ...plan, files: planned })),
        lessons: await attempt(() => known?.lessonsFor(planned).map(({ path }) => path)),
      };
    },
  };
};

function wantedBy({ assignment }: RunSetting) {
  const { role, writes, codebase, issue, conversation } = assignment;
  const traces =
    codebase?.index && codebase.traces && (role === "architect" || role === "planner" || role === "implementer");
  const remarks = conversation?.items.filter(({ on, by_legion }) => on === "issue" && !by_legion) ?? [];
  const said = [issue, ...remarks].map(({ body }) => body).join("\n");
  return {
    trace: traces && framesIn(said).length > 0 ? said : undefined,
    tools: Boolean(codebase?.index && callsTools(assignment)),
    impact: Boolean(codebase?.impact && (role === "planner" || role === "reviewer")),
    lessons: Boolean(
      codebase?.lessons && (role === "planner" || role === "implementer" || (role === "retro" && writes)),
    ),
  };
}

async function analysisFor({ assignment: { role, handoffs } }: RunSetting, known?: Knowledge) {
  const ofPlan = role === "critic" ? Plan.safeParse(handoffs.plan).data?.impact : undefined;
  if (ofPlan) return impactSection("the plan's files", ofPlan);
  const ofChange = role === "reviewer" ? await known?.impactOfChange() : undefined;
  return ofChange && impactSection("the change", ofChange);
}
