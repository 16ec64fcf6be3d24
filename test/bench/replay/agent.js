// A `command` agent for every role. As the implementer, it makes the files what the real commit has.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

const { patch, paths, subject } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const { role, feedback } = JSON.parse(readFileSync(process.env.LEGION_ASSIGNMENT, "utf8"));

const ROUTE = { skip: ["plan", "test"], reason: "The change is known, and so are its tests." };

function implement() {
  const told = feedback.join("\n");
  const reason = "The real commit was merged like this.";
  const asked = told.includes('"explanations"') ? [...new Set(told.match(/\bw[0-9a-f]{9}\b/g))] : [];
  const explanations = asked.map((finding) => ({ finding, reason }));
  const refactor = told.includes("`refactor` field") ? reason : undefined;
  if (refactor || asked.length > 0) return { summary: subject, refactor, explanations };
  if (told) return { escalation: { blocker: told.slice(0, 3000) } };
  if (alreadyApplied()) return { title: subject, summary: "The real commit has no more to change." };
  execFileSync("git", ["apply", "--whitespace=nowarn", patch], { stdio: "inherit" });
  return { title: subject, summary: "Made the real commit's change." };
}

/** A fixer's complaint brings the implementer back before anything is committed. */
function alreadyApplied() {
  try {
    execFileSync("git", ["apply", "--check", "--reverse", patch], { stdio: "ignore" });
    return true;
  } catch {
    return false;
  }
}

const roles = {
  architect: () => ({ summary: subject, criteria: [subject], files: paths, route: ROUTE }),
  implementer: implement,
};
const result = roles[role]?.() ?? { summary: "Nothing to add.", findings: [] };
writeFileSync(process.env.LEGION_RESULT, JSON.stringify(result));
