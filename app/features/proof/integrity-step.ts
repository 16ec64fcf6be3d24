import { defineStep, gateOptions } from "../../engine/step.ts";
import { ACCEPTANCE, judgeFindings } from "./explain.ts";

export const integrityStep = defineStep({
  name: "integrity",
  reads: ["change"],
  options: gateOptions({}),
  needs: ["change"],
  provides: "integrity",
  early: true,
  returns: { to: "change", rounds: 3 },
  acceptance: ACCEPTANCE,

  decide(context) {
    const findings = context.see("weakenings");
    const isClean = findings.every(({ level }) => level === "note");
    return judgeFindings(context, findings, { passed: isClean ? "No test or check is weakened." : "" });
  },
});
