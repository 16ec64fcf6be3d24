import type { Proof, TestRun } from "../../../action/protocol/proof.ts";
import type { Claim, ProofPlan } from "./plan.ts";

export type Judgement =
  | { kind: "proved" }
  /** Nothing was learned about the change. */
  | { kind: "broken"; run?: TestRun }
  | { kind: "failing"; run: TestRun }
  | { kind: "unproved"; claims: Claim[] };

/** A test that hangs without the change, and passes with it, has failed first too. */
const isRed = (run: TestRun | undefined) => run?.outcome === "failed" || run?.outcome === "timed-out";

export function judgeProof({ brief, claims }: ProofPlan, { suites }: Proof): Judgement {
  if (suites.length !== brief.suites.length) return { kind: "broken" };
  const heads = suites.map(({ head }) => head);
  const unstarted = heads.find(({ outcome }) => outcome === "broken");
  if (unstarted) return { kind: "broken", run: unstarted };
  const failing = heads.find(({ outcome }) => outcome !== "passed");
  if (failing) return { kind: "failing", run: failing };

  const open = claims.filter((claim) => !claim.suites.some((index) => isRed(suites[index]?.base)));
  const bases = open.flatMap((claim) => claim.suites.map((index) => suites[index]?.base));
  const unknown = bases.findIndex((run) => !run || run.outcome === "broken");
  if (unknown >= 0) return { kind: "broken", run: bases[unknown] };
  return open.length > 0 ? { kind: "unproved", claims: open } : { kind: "proved" };
}
