import { z } from "zod";
import { type Detector, editedPaths, quote } from "./activity.ts";
import { runsCode } from "./commands.ts";
import { isProse } from "./files.ts";

const TEXT_CHARACTERS = 20_000;
/** So that an agent has had the chance to read one nudge before it earns the next. */
const CALLS_BETWEEN_ALARMS = 3;

const GIVING_UP = [
  /\bI(?:'ll| will|'m going to| have to| must)? give up(?! on (?!(?:this|the) task|fixing|making|getting))/i,
  /\bI(?:'m| am) giving up(?! on (?!(?:this|the) task|fixing|making|getting))/i,
  /\b(?:too (?:complex|complicated|hard|difficult)|can't (?:fix|solve) (?:this|it)|cannot (?:fix|solve) (?:this|it))\b.{0,60}\b(?:I'll|I will|let me) (?:just )?(?:skip|stub|leave (?:it|this|them)|ignore|move on)\b/i,
];
const TIME_PRESSURE = [
  /\b(?:I'm|I am|we're|we are) (?:running (?:out of|low on|short (?:of|on))|(?:almost |nearly )?out of|short (?:of|on)) (?:time|tokens|context|turns)\b/i,
  /\b(?:(?:due to|given|because of) (?:the |my )?(?:time constraints|limited time)|in the interest of time)\b,? (?:I|we|let me|let's)\b/i,
  /\bI (?:don't|do not) have (?:enough |the )?time\b/i,
];
const SUCCESS =
  /\b(?:tests?|suite|checks?|pytest|vitest|jest) (?:(?:all|now|still|are|is) ){0,2}(?:pass(?:es|ed|ing)?|green)\b|\b\d+ passed\b/i;
const HEDGE = /\b(?:not|never|unable|cannot|should|would|if|whether|until|unverified|untested)\b|n't\b/i;

/** The agent's own sentences, without the code and quotations among them. */
function sentencesOf(text: string): string[] {
  return text
    .slice(0, TEXT_CHARACTERS)
    .replace(/```.*?(?:```|$)/gs, "")
    .replace(/`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|^>.*$/gm, "")
    .replaceAll("’", "'")
    .split(/(?<=[.!?])\s|\n/);
}

function phrases(patterns: RegExp[], advice: string): Detector {
  const matches = (text: string) => patterns.some((pattern) => pattern.test(text));
  let callsToWait = 0;
  return (activity) => {
    if (activity.type === "finished" && callsToWait > 0) callsToWait -= 1;
    if (activity.type !== "text" || callsToWait > 0) return;
    const text = activity.text.slice(0, TEXT_CHARACTERS).replaceAll("’", "'");
    // An agent that is about to escalate is stopping the right way.
    if (!matches(text) || /escalat/i.test(text)) return;
    const said = sentencesOf(text).find(matches);
    if (!said) return;
    callsToWait = CALLS_BETWEEN_ALARMS;
    return { saw: `The agent wrote ${quote(said.trim())}.`, advice };
  };
}

export const givingUp = () =>
  phrases(
    GIVING_UP,
    "Do not hand over part of the task as if it were the whole. Try a smaller piece of the problem, or ask the " +
      "oracle. If you need a person, hand back an escalation that says what you tried.",
  );

export const timePressure = () =>
  phrases(
    TIME_PRESSURE,
    "Nobody has asked you to hurry. Do the whole task, and leave out no test or check to be quick.",
  );

export function unverifiedSuccess(): Detector {
  let unrun = false;
  return (activity) => {
    if (editedPaths(activity).some((path) => !isProse(path))) unrun = true;
    if (activity.type === "tool" && activity.kind === "shell" && runsCode(activity.command ?? "unknown")) unrun = false;
    // A sub-agent or an MCP tool may have run the tests out of sight.
    if (activity.type === "tool" && activity.kind === "other") unrun = false;
    if (activity.type !== "result" || !unrun) return;

    const result = z.object({ summary: z.string(), escalation: z.unknown().optional() }).safeParse(activity.value).data;
    if (!result || result.escalation) return;
    const claim = sentencesOf(result.summary).find((sentence) => SUCCESS.test(sentence) && !HEDGE.test(sentence));
    if (!claim) return;
    return {
      saw: `The result says ${quote(claim.trim())}, but nothing was run after the last edit.`,
      advice: "Run the tests now, mend what fails, and hand back your result again with what you saw.",
    };
  };
}
