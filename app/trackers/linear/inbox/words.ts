import { type ParsedCommand, parseCommand } from "../../../runtime/commands/parse.ts";

/** What Legion is waiting to hear, if anything. `start`: the ticket has no task. */
export type Question = "start" | "approval" | "escalation" | undefined;

const MENTION = /(?:^|\s)(?:@legion(?![\w-])|https:\/\/linear\.app\/[\w-]+\/profiles\/legion\S*)[:,]?/gi;
const ASSENT = "yes|yep|ok|okay|approved?|lgtm|looks good(?: to me)?|go ahead|ship it|👍";
const YES = new RegExp(`^(?:${ASSENT})(?:[\\s,.!]+(?:${ASSENT}|please|thanks|thank you))*[\\s.!]*$`, "iu");

export function mentionsLegion(text: string): boolean {
  return text.search(MENTION) >= 0;
}

function command(name: string, argument = ""): ParsedCommand {
  return { name, argument, sameLine: argument };
}

/** The command that a message in an agent session stands for. Undefined when it would be a guess. */
export function commandFor(message: string, question: Question, known: { name: string }[]): ParsedCommand | undefined {
  const text = message.replace(MENTION, "").trim();
  const typed = parseCommand(text);
  const isSentence = typed?.argument && !known.some(({ name }) => name === typed.name);
  if (isSentence && known.some(({ name }) => name === "ask")) return command("ask", text.replace(/^\/legion\s*/i, ""));
  if (typed) return typed;
  const word = text.toLowerCase().replace(/[.!]$/, "");
  if (word === "stop") return command("cancel");
  if (known.some(({ name }) => name === word)) return command(word);
  const canAsk = known.some(({ name }) => name === "ask");
  if (canAsk && text.includes("?")) return command("ask", text);
  if (question === "start") return YES.test(text) ? command("start") : undefined;
  if (text === "") return command("why");
  if (question === "escalation") return command("answer", text);
  if (question !== "approval") return command("steer", text);
  // Only the command or its button approves.
  if (YES.test(text)) return undefined;
  if (word === "no") return command("reject");
  return command(canAsk ? "ask" : "reject", text);
}
