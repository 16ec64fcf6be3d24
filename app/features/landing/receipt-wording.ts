import type { Pull } from "../../engine/snapshot.ts";
import { code, fenced, inertLine } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import {
  bullets,
  count,
  dollars,
  estimateNote,
  folded,
  listed,
  listedUpTo,
  paragraphs,
  shortSha,
} from "../../text/words.ts";
import type { Receipt } from "./receipt.ts";
import { pullList, trainLink } from "./train-wording.ts";
import type { BaseCheck } from "./types.ts";

/** One comment, so that the JSON is never split. */
const MOST_CHARACTERS = 58_000;

/** Tried in turn until the receipt fits. */
const CUTS = [
  { items: 200, characters: 2000 },
  { items: 30, characters: 300 },
  { items: 5, characters: 150 },
  { items: 1, characters: 40 },
];

const BASE: Record<BaseCheck, string> = {
  "as-checked": "What landed is exactly what was checked.",
  train: "What landed is exactly the train's content up to this pull request.",
  "past-unrelated": "",
  "merge-queue": "GitHub's merge queue combined it with the base.",
  moved: "**What landed differs from the head: the base held commits that the head did not.**",
  unverified: "",
};

export function mismatchComment({ pull, commit }: { pull: Pull; commit: string }): string {
  return paragraphs(
    `### Legion: ${code(pull.base)} moved during the merge`,
    `[#${pull.number}](${pull.url}) was checked at ${shortSha(pull.head)}, and another commit reached ${code(pull.base)} just before it merged. The result, ${shortSha(commit)}, is a combination that no check has judged.`,
    `**What you can do:** Run the checks on ${shortSha(commit)}, and revert it if they fail. A branch rule that requires up-to-date branches closes this gap.`,
  );
}

export function receiptComment(receipt: Receipt, { isSure = true } = {}): string {
  let body = "";
  for (const cut of CUTS) {
    const short = cutDown(receipt, cut);
    const shortened = JSON.stringify(short) !== JSON.stringify(receipt);
    const json = asJson({ ...short, shortened });
    if (json.length > MOST_CHARACTERS && cut !== CUTS.at(-1)) continue;
    body = paragraphs(
      headline(short, isSure),
      folded("Requirements, checks and cost", particulars(short)),
      shortened && "Long lists and texts are cut short here. The links lead to the whole.",
      folded("As JSON", fenced(json, "json")),
    );
    if (body.length <= MOST_CHARACTERS) break;
  }
  return body;
}

function cutDown(receipt: Receipt, { items, characters }: (typeof CUTS)[number]): Receipt {
  const short = (text: string) => clip(text, characters);
  const { requirements, gates, overrules, flaky_checks } = receipt;
  return {
    ...receipt,
    requirements: { ...requirements, criteria: requirements.criteria.slice(0, items).map(short) },
    gates: gates.map((gate) => ({
      ...gate,
      reason: gate.reason.length > Math.max(characters, 500) ? `${gate.outcome}.` : gate.reason,
      evidence: gate.evidence.slice(0, items).map(({ label, url }) => ({ label: short(label), url: webAddress(url) })),
    })),
    // These matter most to whoever audits the merge, so they are the last to be cut.
    overrules: overrules.slice(0, items * 20).map((one) => ({ ...one, what: short(one.what), why: short(one.why) })),
    flaky_checks: flaky_checks.slice(0, items).map(short),
    confinement: receipt.confinement.map((group) => ({
      ...group,
      runs: group.runs.slice(0, items * 20),
      reached: group.reached.slice(0, items),
      blocked: group.blocked.slice(0, items),
      ports: group.ports.slice(0, items),
    })),
  };
}

/** A commit status can give any text as its address. */
function webAddress(url: string | undefined): string | undefined {
  return url && /^https?:\/\/[^\s<>|\\`]{1,500}$/.test(url) ? url : undefined;
}

/** Whatever a comment would treat specially is escaped, so the text parses back to exactly this value. */
function asJson(value: unknown): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, undefined, 1).replace(/[<@\u007f-\uffff]|`(?=`)/g, escaped);
}

function table(heads: string[], rows: string[][]): string | false {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replace(/(?<!\\)\|/g, "\\|")).join(" | ")} |`;
  return rows.length > 0 && [heads, heads.map(() => "---"), ...rows].map(line).join("\n");
}

function testedWith({ train, landed_past: past }: Receipt["merge"]): string {
  const result = train?.checks?.length === 0 ? "No check was required of" : "CI passed on";
  return paragraphs(
    train &&
      `${result} ${pullList(train.pulls.map((number) => ({ number })))} together, in the merge train ${trainLink(train)}. They merge in that order, and the steps between have no run of their own.`,
    past &&
      `**It landed past ${count(past.commits.length, "unrelated commit")} that CI did not test it with:** ${listedUpTo(10, past.commits.map(shortSha))}. The base moved on from ${shortSha(past.tested_base)} while CI ran, and what arrived shares no file, direct import, dependency manifest or CI setting with the change.`,
  );
}

function headline(receipt: Receipt, isSure: boolean): string {
  const { pull_request: pull, merge, all_gates_passed, records_lost, overrules } = receipt;
  const early = isSure ? "It was merged before" : "Legion has no record that";
  return paragraphs(
    "### Legion: receipt",
    `${code(merge.by)} merged ${shortSha(pull.head)} as ${shortSha(merge.commit)}. ${BASE[merge.base]}`.trim(),
    testedWith(merge),
    !all_gates_passed && `**${early} every gate had passed for this commit.**`,
    records_lost &&
      "Legion had cleared this commit, but its records have since been restored from a backup. Results, approvals, overrules and costs from after the backup are missing here.",
    overrules.length > 0 && `**${count(overrules.length, "thing was", "things were")} let through on someone's word.**`,
  );
}

const CONFINED = {
  full: "Confined by bubblewrap, in files and network",
  processes: "Not confined, but kept from the worker's own process",
  none: "Not confined",
  unreported: "The worker did not say how these were confined",
};

function confinedLine({ level, docker, runs, reached, blocked, ports }: Receipt["confinement"][number]): string {
  const steps = listed([...new Set(runs.map(({ step }) => code(step)))]);
  const open = [...reached, ...ports.map((port) => `localhost:${port}`)];
  return [
    `${CONFINED[level]}${docker ? ", **but with Docker, which leads out**" : ""}: ${count(runs.length, "run")} of ${steps}.`,
    ...(open.length > 0 ? [`Let through: ${listedUpTo(10, open.map(code))}.`] : []),
    ...(blocked.length > 0 ? [`Blocked: ${listedUpTo(10, blocked.map(code))}.`] : []),
  ].join(" ");
}

function particulars(receipt: Receipt): string {
  const { pull_request: pull, requirements, gates, overrules, flaky_checks, models } = receipt;
  const approvers = listed(requirements.approved_by.map(code));
  const link = ({ label, url }: { label: string; url?: string }) => (url ? `[${code(label)}](<${url}>)` : code(label));
  return paragraphs(
    receipt.all_gates_passed && `READY #${pull.number} at ${pull.head}`,
    `[The requirements](${requirements.url}) ${approvers ? `were approved by ${approvers}` : "have no approval on record here"}.`,
    bullets(requirements.criteria.map(inertLine)),
    table(
      ["Step", "Outcome", "Commit", "Why", "Evidence"],
      gates.map(({ name, outcome, sha, reason, evidence }) => [
        code(name),
        outcome,
        sha ? shortSha(sha) : "",
        reason,
        evidence.map(link).join(", "),
      ]),
    ),
    overrules.length > 0 ? "**Overruled:**" : !receipt.records_lost && "Nothing was overruled.",
    bullets(
      overrules.map(({ gate, what, by, why }) => `${code(gate)}, by ${code(by)}: ${inertLine(`${what} (${why})`)}`),
    ),
    flaky_checks.length > 0 && `Passed only when run again, so flaky: ${listed(flaky_checks.map(code))}.`,
    table(
      ["Role", "Agent", "Model", "Family", "Runs", "Cost"],
      models.map(({ role, agent, model, family, runs, cost_usd }) => [
        role,
        code(agent),
        model ? code(model) : "",
        code(family),
        String(runs),
        dollars(cost_usd),
      ]),
    ),
    ...receipt.confinement.map(confinedLine),
    `Cost in all: ${dollars(receipt.cost_usd)}.`,
    estimateNote(receipt.estimated_models),
  );
}
