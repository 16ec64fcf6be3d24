import { RunFailure } from "../failure.ts";
import { correctionMessage } from "../prompt/messages.ts";
import { LIMITS } from "../protocol/limits.ts";
import { type ParsedResult, parseResult } from "../protocol/results.ts";
import type { Run } from "./context.ts";
import type { Conversation } from "./conversation.ts";

const CORRECTIONS = 2;
/** One that could not read the code has not approved it. */
const JUDGES = ["reviewer", "critic"];

const unusable = (problem: string) => ({
  kind: "unusable" as const,
  problem,
  failure: new RunFailure("result", problem),
});

export type ValidResult = Exclude<ParsedResult, { kind: "invalid" }>;

/** Says something to the agent, and has it correct its answer until that is a valid result. */
export async function obtainResult(run: Run, conversation: Conversation, message?: string): Promise<ValidResult> {
  let answer = await conversation.say(message);
  for (let corrections = 0; ; corrections++) {
    let checked = answer.kind === "result" ? checkResult(run, answer.value) : answer;
    const blind = JUDGES.includes(run.assignment.role) && conversation.reading.problem;
    if (checked.kind === "result" && blind) checked = unusable(blind);
    if (checked.kind !== "unusable") return checked;
    if (corrections === CORRECTIONS || !conversation.session.converses) throw checked.failure;
    answer = await conversation.say(correctionMessage(checked.problem));
  }
}

/** Throws if the result holds a secret: that is never sent back, not even to the agent. */
export function checkResult(
  { assignment: { role }, secrets }: Run,
  raw: unknown,
): ValidResult | { kind: "unusable"; problem: string; failure: RunFailure } {
  const text = JSON.stringify(raw) ?? "";
  const secret = secrets.foundIn(text);
  if (secret) throw new RunFailure("change", `The result holds a secret (${secret}), so nothing was handed back.`);
  if (Buffer.byteLength(text) > LIMITS.resultBytes) {
    return unusable(`The result is over the limit of ${LIMITS.resultBytes} bytes.`);
  }
  const parsed = parseResult(role, raw);
  return parsed.kind === "invalid"
    ? unusable(`The result is not a valid one for the ${role}:\n${parsed.problem}`)
    : parsed;
}

/** For a result that the action made or amended, which nobody can be asked to correct. */
export function vouchFor(run: Run, raw: unknown): unknown {
  const checked = checkResult(run, raw);
  if (checked.kind === "unusable") throw checked.failure;
  return checked.value;
}
