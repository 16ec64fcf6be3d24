import type { GateRecord } from "../../engine/verdict.ts";
import { printable } from "../../text/characters.ts";
import { code, fenced, inertBlock, inertLine } from "../../text/inert.ts";
import { clip, FEEDBACK_ITEMS, roomFor, shorten } from "../../text/shorten.ts";
import { bullets, count, folded, listed, paragraphs, shortSha } from "../../text/words.ts";
import { blocks, bySeverity, confidenceOf, type Dismissal, isOpen, placeOf } from "./findings.ts";
import type { PanelFinding, Reviewer, Round, Wording } from "./types.ts";

const SEVERITIES = { critical: "🔴 Critical", warning: "🟡 Warning", note: "🔵 Note" } as const;

const AGREEMENT = { high: " Models of different families agree.", medium: "", low: "" } as const;
const MOST_IN_BRIEF = 10;

/** What the explanations of one severity may fill outside the diff. Titles and places are never left out. */
const BODY_BUDGET = 100_000;
export const LONGEST_FINDING = 8000;
const SHORTEST_FINDING = 250;

/** Computed from the findings alone: what a reviewer says of the change as a whole counts for nothing. */
export function reviewOutcome(findings: PanelFinding[]): string {
  const critical = findings.filter(blocks).length;
  if (critical > 0) return `Blocked by ${count(critical, "critical finding")}`;
  const warnings = findings.filter((finding) => isOpen(finding) && finding.severity === "warning").length;
  const overruled = findings.filter(({ overrule }) => overrule).length;
  const remarks = [warnings && count(warnings, "warning"), overruled && count(overruled, "overruled finding")];
  return remarks.some(Boolean) ? `Passed with ${remarks.filter(Boolean).join(" and ")}` : "Clean";
}

function nameOf({ agent, family, focus }: Reviewer): string {
  return `${code(agent)} (${code(family)}, ${code(focus)})`;
}

export function reviewHeading({ sha, answered, absent, findings }: Round): string {
  return paragraphs(
    `### Review of ${shortSha(sha)}: ${reviewOutcome(findings)}`,
    !answered.some(({ independent }) => independent) &&
      "⚠️ No reviewer is of another model family than the author: the config waives that.",
    bullets([
      ...answered.map((reviewer) => `${nameOf(reviewer)}: ${inertLine(reviewer.summary)}`),
      ...absent.map(({ focus }) => `⚠️ The ${code(focus)} reviewer gave no answer, which \`min_reviewers\` allows.`),
    ]),
    findings.some(blocks) && "A person with write access can overrule a finding with `/legion dismiss <id> <why>`.",
  );
}

/** The heading, the new findings that are not inline, and what became of the earlier ones. */
export function reviewBody(round: Round, inline: Set<PanelFinding>): string {
  const findings = bySeverity(round.findings);
  const raised = findings.filter((finding) => isRaised(finding) && !inline.has(finding));
  const texts = Object.keys(SEVERITIES).flatMap((severity) => {
    const alike = raised.filter((finding) => finding.severity === severity);
    const room = Math.min(Math.max(Math.floor(BODY_BUDGET / alike.length), SHORTEST_FINDING), LONGEST_FINDING);
    return alike.map((finding) => findingText(finding, { round, room }));
  });
  const section = (title: string, members: PanelFinding[]) =>
    members.length > 0 && paragraphs(`#### ${title}`, bullets(members.map(findingLine)));
  const stillOpen = findings.filter((finding) => isOpen(finding) && !finding.news);
  const overruled = findings.filter(({ overrule }) => overrule);
  const fixed = findings.filter(({ news, gap }) => news === "fixed" && !gap);
  return paragraphs(
    reviewHeading(round),
    ...texts,
    section("Still open", stillOpen),
    section("Overruled", overruled),
    section("Fixed", fixed),
  );
}

/** For the pull request's description: the outcome, what each reviewer said, and what is still open. */
export function reviewRecord(round: Round, url: string | undefined): GateRecord {
  const lookAt = round.findings.filter(isOpen).flatMap(({ wordings: [lead] }) => lead.path ?? []);
  return { told: { title: "Review", text: reviewBrief(round, url) }, lookAt };
}

function reviewBrief({ answered, findings }: Round, url: string | undefined): string {
  const open = bySeverity(findings.filter(isOpen));
  const fixed = findings.filter(({ status, gap }) => status === "fixed" && !gap).length;
  const more = open.length > MOST_IN_BRIEF ? [`${open.length - MOST_IN_BRIEF} more`] : [];
  const said = answered.map(
    ({ agent, focus, summary }) => `${code(agent)} (${inertLine(focus)}): ${inertLine(summary)}`,
  );
  const names = answered.map(({ agent, independent }) => code(agent) + (independent ? " (another model family)" : ""));
  const lead = [
    `${reviewOutcome(findings)}, by ${listed(new Set(names))}.`,
    fixed > 0 && `${count(fixed, "earlier finding was", "earlier findings were")} fixed.`,
    url && `[Read the review](${url}).`,
  ];
  return paragraphs(
    lead.filter(Boolean).join(" "),
    bullets([...open.slice(0, MOST_IN_BRIEF).map(findingLine), ...more]),
    folded("What each reviewer said", bullets(said)),
  );
}

export function isRaised(finding: PanelFinding): boolean {
  return isOpen(finding) && finding.news === "raised";
}

function titleOf({ id, severity, wordings: [lead] }: PanelFinding, withPlace: boolean): string {
  const place = withPlace && lead.path ? ` (${code(placeOf(lead))})` : "";
  return `**${SEVERITIES[severity]}** \`${id}\`: ${inertLine(lead.title)}${place}`;
}

function findingLine(finding: PanelFinding): string {
  return [titleOf(finding, true), overruleText(finding)].filter(Boolean).join(" — ");
}

export function overruleText({ status, overrule }: PanelFinding): string {
  if (!overrule) return "";
  const how = status === "refuted" ? "Refuted" : "Dismissed";
  return `${how} by ${code(overrule.by)}: ${inertLine(clip(overrule.why, 1000))}`;
}

/** `anchor` is for an inline comment, and says whether that covers exactly the lines that the suggestion replaces. */
export function findingText(
  finding: PanelFinding,
  { round, room, anchor }: { round: Round; room: number; anchor?: { exact: boolean } },
): string {
  const [lead, ...others] = finding.wordings;
  const explain = ({ body, by }: Wording, length: number) => {
    // Only Legion makes a block that can be applied, as only it knows which lines the comment covers.
    const plain = printable(clip(body, length * 2)).replace(/(?<=[`~]{3}[ \t]{0,20})suggestion/gi, "text");
    return shorten(inertBlock(plain), length, round.answered.find(({ seat }) => seat === by.seat)?.url);
  };
  const roomEach = Math.floor(room / 2 / others.length);
  return paragraphs(
    titleOf(finding, !anchor),
    `Raised by ${listed(new Set(finding.wordings.map(({ by }) => nameOf(by))))}.${AGREEMENT[confidenceOf(finding)]}`,
    explain(lead, room),
    lead.suggestion && lead.suggestion.length <= room ? suggestionBlock(lead.suggestion, anchor?.exact) : false,
    ...others.flatMap((other) => [
      `As ${code(other.by.agent)} puts it: ${inertLine(other.title)}`,
      roomEach >= SHORTEST_FINDING && explain(other, roomEach),
    ]),
  );
}

/** Code that had to be altered to be shown safely is not offered for applying. */
function suggestionBlock(suggestion: string, anchored: boolean | undefined): string {
  const block = fenced(suggestion, "suggestion");
  return anchored && block.includes(suggestion.trimEnd()) ? block : paragraphs("Suggested:", fenced(suggestion));
}

export function dismissalReply({ command, id, why, finding }: Dismissal): string {
  if (!finding) {
    return `There is no finding ${code(clip(id, 40))}, so nothing was dismissed. The review gives each an id, such as \`F1\`.`;
  }
  if (!why) return `Nothing was dismissed. Give the reason too: \`/legion dismiss ${finding.id} <why>\`.`;
  return `\`${finding.id}\` is dismissed by ${code(command.by)}: ${inertLine(clip(why, 1000))}`;
}

// What agents are told of reviews. It must fit in a prompt, so the more there is, the shorter each item gets.

const MOST_MINOR = 30;

/** The critical findings, open ones first, and a few of the rest. */
function worthTelling(findings: PanelFinding[]): PanelFinding[] {
  const others = bySeverity(findings.filter((finding) => !blocks(finding)));
  return [...findings.filter(blocks).slice(0, FEEDBACK_ITEMS), ...others.slice(0, MOST_MINOR)];
}

export function findingsAsFeedback(findings: PanelFinding[]): string[] {
  const open = findings.filter((finding) => isOpen(finding) && !finding.gap);
  const told = worthTelling(open);
  const texts = told.map(({ id, severity, wordings }) => {
    const [lead] = wordings;
    const said = wordings.map(({ title, body, suggestion }) =>
      [title, body, suggestion && `Suggested code:\n${suggestion}`].filter(Boolean).join("\n"),
    );
    const place = lead.path ? ` at ${clip(placeOf(lead), 300)}` : "";
    return `Review finding ${id} (${severity})${place}: ${clip(said.join("\nAnother reviewer: "), roomFor(told))}`;
  });
  const untold = open.length - told.length;
  const more = untold > 0 ? `The review has ${count(untold, "more finding")}. Mend these first. ` : "";
  return [
    ...texts,
    `${more}If no critical finding is a real fault, change nothing and say why: a person then decides.`,
  ];
}

/** For later reviewers and the retro. */
export function findingsForAgents(findings: PanelFinding[]) {
  const told = worthTelling(findings.filter(({ status, gap }) => status !== "fixed" && !gap));
  return told.map(({ id, severity, status, overrule, wordings: [{ title, body, path, line }] }) => ({
    id,
    severity,
    status,
    title,
    body: clip(body, roomFor(told)),
    path,
    line,
    overruled_because: overrule && clip(overrule.why, 500),
  }));
}
