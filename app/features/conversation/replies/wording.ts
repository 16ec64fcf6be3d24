import type { Requirements } from "../../../../action/protocol/results.ts";
import { oneLine } from "../../../text/characters.ts";
import { code, fenced, inertBlock, inertLine } from "../../../text/inert.ts";
import { clip } from "../../../text/shorten.ts";
import { listed, paragraphs, shortSha } from "../../../text/words.ts";
import type { Remark } from "./types.ts";

const LONGEST_ANSWER = 8000;

export const said = (text: string) => inertBlock(clip(text, LONGEST_ANSWER));

/** Outside a thread, a reply must show what it answers. */
export function quoting({ text, thread }: Remark, body: string): string {
  return thread ? body : paragraphs(`> ${inertLine(clip(oneLine(text), 120))}`, body);
}

/** What only a command does. The model names one, and the words are Legion's own. */
const COMMANDS = new Map([
  ["approve", "To approve, say `/legion approve` on a line of its own."],
  ["merge", "Legion merges once every check has passed and you have said `/legion approve`."],
  ["accept", "To let that through, say `/legion accept <id> <why>`."],
  ["dismiss", "To overrule the finding, say `/legion dismiss <id> <why>`."],
  ["skip", "To skip a step, say `/legion skip <step> <why>`."],
  ["budget", "To raise the budget, say `/legion budget <dollars>`."],
  ["cancel", "To stop the task, say `/legion cancel`."],
  ["pause", "To pause the work, say `/legion pause`."],
  ["resume", "To go on, say `/legion resume`."],
  ["retry", "To try again, say `/legion retry`."],
  ["start", "To have this built, say `/legion start`."],
  ["review", "For a review, say `/legion review` on the pull request."],
]);

export function commandText(command = "", { thread }: Remark): string {
  const name = /^(?:\/legion\s+)?(\w+)/i.exec(command.trim())?.[1]?.toLowerCase() ?? "";
  const finding = /\bF\d+\b/.exec(`${thread?.opening} ${command}`)?.[0];
  const how = COMMANDS.get(name) ?? "`/legion help` lists them.";
  return `That takes a command, so nothing was done. ${name === "dismiss" && finding ? how.replace("<id>", finding) : how}`;
}

export const MERGE_HELD = "Legion holds the merge until someone has said `/legion approve` since your comment.";

export function cannotChange({ place }: Remark, answer: string | undefined): string {
  const how = place.onPull
    ? "To have Legion commit to this pull request while it is open, say `/legion fix <what>`."
    : "To have Legion work on this, say `/legion start`.";
  return paragraphs(answer && said(answer), `Nothing was changed. ${how}`);
}

export function unreadText(why = ""): string {
  return `Legion could not read this, and has done nothing about it. ${why} If it asks for a change, say \`/legion steer <what>\`.`;
}

export function outcomeText(given: { answer: string | undefined; sha: string | undefined; pullUrl: string }): string {
  const { answer, sha, pullUrl } = given;
  const outcome = sha ? `Changed in [${shortSha(sha)}](${pullUrl}/commits/${sha}).` : "No file was changed.";
  return paragraphs(answer && said(answer), outcome);
}

export function amendmentText({ by, before, after }: { by: string[]; before: Requirements; after: Requirements }) {
  const linesOf = ({ summary, criteria, scenarios = [] }: Requirements) =>
    [`Summary: ${summary}`, ...criteria, ...scenarios.map((one) => `Scenario: ${one}`)].map(oneLine);
  const [old, now] = [linesOf(before), linesOf(after)];
  const difference = [
    ...old.filter((line) => !now.includes(line)).map((line) => `- ${line}`),
    ...now.filter((line) => !old.includes(line)).map((line) => `+ ${line}`),
  ];
  return paragraphs(
    `The requirements are amended, as ${listed(by.map(code))} asked. The change is judged by these from now on.`,
    fenced(clip(difference.join("\n"), 40_000), "diff"),
  );
}
