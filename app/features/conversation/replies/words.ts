import { distance } from "fastest-levenshtein";
import type { ParsedCommand } from "../../../runtime/commands/parse.ts";

// What can be told of a person's words without a model. Whatever is in doubt is left to one.

const anyOf = (phrases: string) => new RegExp(`^(?:[^\\p{L}\\p{N}?]|(?:${phrases})(?![\\p{L}\\p{N}]))*$`, "iu");

const PRAISE =
  "thanks|thank you|many thanks|thx|ty|cheers|a lot|so much|nice|neat|great|good|work|job|catch|cool|perfect|excellent|awesome|makes sense|got it|ok|okay|fine|all|now|reviewed";
const ASSENT = "lgtm|looks good|to me|approved?|i approve|ship it|merge it|merge this|merge|go ahead|yes|yep";
const THANKS = anyOf(PRAISE);
const PLEASANTRY = anyOf(`${PRAISE}|${ASSENT}|please`);

/** Any other, such as a stop sign, may be an objection. */
const DOUBTFUL_EMOJI = /(?![👍🙏🎉❤✅✔🚀👌👏🙌💯🔥✨😀😃😄😁😊🙂😍])\p{Extended_Pictographic}|:-1:/u;

const isPlain = (text: string) => text.length < 200 && !DOUBTFUL_EMOJI.test(text);

export const isThanks = (text: string) => isPlain(text) && THANKS.test(text);

/** Thanks, assent, or both. */
export const isPleasantry = (text: string) => isPlain(text) && PLEASANTRY.test(text);

/** "Could you rename it?" is a request. */
export function isQuestion(text: string): boolean {
  const sentences = text.split(/(?<=[.?!])\s+/);
  const asks = (sentence: string) =>
    /^(?:(?:why|how|what)\b(?! not\b| about\b| don['’]t\b)|where|when|which|who|explain\b)/i.test(sentence) ||
    (sentence.endsWith("?") && /^(?:is|are|was|does|do|did|has|have)\b/i.test(sentence));
  return sentences.every(asks);
}

export const opensWithMention = (text: string) => /^@[\w-]/.test(text);

/** An order, such as "Use the helper here". Remarks that merely observe or wonder are left to a model. */
export function isPlainRequest(text: string): boolean {
  const verbs =
    "add|avoid|call|change|check|delete|drop|extract|fix|handle|inline|keep|make|mention|move|put|remove|rename|replace|return|simplify|sort|split|update|use";
  const order = new RegExp(`^(?:(?:nit|typo)\\b|please\\b|(?:${verbs})\\s)`, "i");
  return text.includes("```suggestion") || (order.test(text) && !/\?|(?:^|\s)@[\w-]/.test(text));
}

/** The App's login is `name[bot]`, and people leave out the ending. Linear writes a mention as a profile's address. */
export function mentionOf(login: string): RegExp {
  const name = login.replace(/\[bot\]$/, "").replace(/[^\w-]/g, "");
  const profile = String.raw`https://linear\.app/[\w-]+/profiles/${name}(?![\w-])`;
  return new RegExp(String.raw`(?<![\w/@.-])(?:@${name}(?:\\?\[bot\\?\])?(?![\w/-])|${profile})[:,]?`, "gi");
}

/** Whether what follows `/legion` is a sentence, rather than a command or a slip of the finger. */
export function isFreeText({ name, argument, sameLine }: ParsedCommand, commands: string[]): boolean {
  if (["why", "help", "status"].includes(name)) return /\S\s+\S/.test(sameLine);
  const letters = (word: string) => [...word].sort().join("");
  const meant = commands.some((known) => distance(name, known) <= 1 || letters(name) === letters(known));
  return !meant && /\p{L}/u.test(name) && (argument !== "" || isThanks(name));
}
