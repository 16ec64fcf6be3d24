import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import * as messages from "../../action/prompt/messages.ts";
import { renderPrompt } from "../../action/prompt/prompt.ts";
import { anAssignment } from "./harness.ts";

const briefing = { skill: "ROLE-SKILL", companions: ["ESCALATION-SKILL"], instructions: "HOUSE-RULES", readable: [] };
const render = (given, options = {}) => {
  const assignment = anAssignment({ brief: {}, earlier: [], ...given });
  return renderPrompt({ assignment, briefing, handBack: "HAND-BACK", ...options });
};

const plan = { summary: "OLD-PLAN" };
const earlier = [
  { run: "1", step: "plan", role: "planner", result: plan },
  { run: "2", step: "implement", role: "implementer", result: { summary: "Built." } },
  { run: "3", step: "review", role: "reviewer", result: { summary: "NEW-REVIEW" } },
];
const back = { earlier, resume: "2", handoffs: { plan, review: earlier[2].result }, feedback: ["RED-CHECK"] };
const STANDING = ["ROLE-SKILL", "ESCALATION-SKILL", "HOUSE-RULES", "Say hello.", "OLD-PLAN"];
const NEW = ["NEW-REVIEW", "RED-CHECK", "HAND-BACK", "plan_overruled"];

test("a first prompt holds everything", () => {
  const prompt = render({ ...back, brief: { tone: "PLAIN" } }, { sections: [["Lessons", "ROUND-ONCE"]] });
  for (const part of [...STANDING, ...NEW, "PLAIN", "# Lessons\n\nROUND-ONCE"]) expect(prompt).toContain(part);
});

test.each([true, undefined])("a later review is shown only what changed, where the App allows (%s)", (only_since) => {
  const diff = { file: "change.diff", text: "THE-WHOLE-CHANGE", sinceFile: "since.diff", since: "ONE-NIT" };
  const prompt = render({ role: "reviewer", brief: { only_since } }, { briefing: { ...briefing, diff } });
  expect([prompt.includes("ONE-NIT"), prompt.includes("THE-WHOLE-CHANGE")]).toEqual([Boolean(only_since), !only_since]);
});

test("a resumed prompt holds only what is new", () => {
  const prompt = render(back, { resumed: true });
  for (const part of NEW) expect(prompt).toContain(part);
  for (const part of STANDING) expect(prompt).not.toContain(part);
});

test.each([
  ["in another role", { role: "retro", step: "retro" }],
  ["for another step", { step: "docs" }],
  ["from a run that it knows nothing of", { earlier: [] }],
])("a session resumed %s is given its skill", (_, given) => {
  expect(render({ ...back, ...given }, { resumed: true })).toContain("ROLE-SKILL");
});

test.each([
  ["a correction", messages.correctionMessage, "untrusted"],
  ["a hook's output", messages.tidyMessage, "untrusted"],
  ["a question", (question) => messages.questionMessage({ from: "implementer", question }), "untrusted"],
  ["a watchdog's handoff", (text) => messages.restartSection(text)[1], "untrusted"],
  ["steering", messages.steeringMessage, "instruction"],
])("%s stays inside its fence", (_, write, label) => {
  const { children } = fromMarkdown(write("\n````\n``````\n~~~~\n# Escaped"));
  const holders = children.filter((node) => JSON.stringify(node).includes("Escaped"));
  expect(holders.map((node) => node.lang)).toEqual([label]);
});
