import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { PROVIDER_KEYS, type Provider } from "../../../action/protocol/providers.ts";
import { digest } from "../../digest.ts";
import { cast, independentOf } from "../../engine/casting.ts";
import type { Config } from "../../engine/config.ts";
import { authorFamilies, entries, recorded } from "../../engine/ledger.ts";
import { defineStep, gateOptions, pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import { doing, type GateRecord, pass, type Verdict, waitForPerson } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { count, listed } from "../../text/words.ts";
import { blocks, dismissalsIn, withDismissals } from "./findings.ts";
import { convene, type Panel, reviewerSeats } from "./panel.ts";
import { dismissalEffects, roundEffects } from "./publish.ts";
import { trackFindings } from "./track.ts";
import type { PanelFinding, Round } from "./types.ts";
import { findingsAsFeedback, findingsForAgents, reviewOutcome, reviewRecord } from "./wording.ts";

const WAIVER = "or set `allow_same_family: true` on the `review` step";

const Options = gateOptions({
  allow_same_family: z.boolean().default(false),
  min_reviewers: z.int().min(1).max(10).optional(),
});

export const reviewStep = defineStep({
  name: "review",
  reads: ["requirements", "change", "conversation"],
  options: Options,
  needs: ["change"],
  uses: ["requirements"],
  consults: ["tdd", "evidence"],
  // A declared refactor is let through on the word that reviewers judge it.
  judges: ["tdd"],
  early: true,
  provides: "review",
  returns: { to: "change", rounds: 3 },
  seats: (config) => reviewerSeats(config, [cast(config, undefined, { role: "implementer" })?.family ?? ""]),

  problem({ config, options, providers }) {
    const author = cast(config, providers, { role: "implementer" })?.family;
    if (!author) return undefined;
    const seats = reviewerSeats(config, [author]);
    const independent = seats.some((seat) => independentOf([author], cast(config, providers, seat)));
    if (!independent && !options.allow_same_family) return oneFamilyOnly(config, providers, author);
    if ((options.min_reviewers ?? 0) <= seats.length) return undefined;
    const remedy = "Lower it, or name more under `roles.reviewers`.";
    return `\`min_reviewers\` is ${options.min_reviewers}, and the panel has ${count(seats.length, "reviewer")}. ${remedy}`;
  },

  decide(context) {
    const dismissals = dismissalsIn(context.ledger);
    const people = untilDone(context, "Answering a dismissal.", dismissalEffects(context, dismissals));
    if (people) return people;

    const rounds = entries(context.ledger, "reviewed");
    const last = rounds.at(-1);
    const earlier = withDismissals(last?.findings ?? [], dismissals);
    const { min_reviewers: quorum, allow_same_family: waived } = context.options;
    const briefing = last && {
      handoffs: { earlier_review: { sha: last.sha, findings: findingsForAgents(earlier) } },
      brief: { reviewed_sha: last.sha, only_since: coversTheRest(context, last) || undefined },
    };
    const panel = convene(context, { quorum, waived, briefing: briefing ?? {} });
    if ("verdict" in panel) return panel.verdict;

    const id = digest(panel.answers.map(({ run }) => run.id));
    if (!waived && !panel.answers.some(({ by }) => by.independent)) {
      const reason = `Every reviewer is of a family that wrote the change (${listed(authorFamilies(context.ledger).map(code))}).`;
      const remedy = `Name a reviewer of another family under \`roles.reviewers\`, ${WAIVER}.`;
      return { kind: "escalate", cause: id, reason, remedy };
    }

    const key = `reviewed:${id}`;
    const heard = rounds.find((one) => one.key === key);
    if (!heard) {
      const fact = { kind: "reviewed", ...roundOf(context, panel, earlier) } as const;
      return doing("Merging the reviewers' findings.", [{ kind: "record", key, fact }]);
    }
    const round = { ...heard, findings: withDismissals(heard.findings, dismissals) };
    return untilDone(context, "Posting the review.", roundEffects(context, id, round)) ?? verdictOf(context, id, round);
  },
});

/** Whether the whole panel judged that round's change by the text and the requirements that hold now. */
function coversTheRest({ ledger, runs, name, handoffs }: StepContext, last: Round & { key: string }): boolean {
  const edited = entries(ledger.slice(ledger.findIndex(({ key }) => key === last.key)), "request").length > 0;
  const run = runs.findLast(({ step, sha, status }) => step === name && sha === last.sha && status === "succeeded");
  const same = isDeepStrictEqual(run?.request.handoffs.requirements, handoffs.requirements?.value);
  return same && !edited && last.absent.length === 0;
}

function oneFamilyOnly(config: Config, providers: Provider[] | undefined, author: string): string {
  const { anthropic, openai, google } = PROVIDER_KEYS;
  const remedy =
    Object.keys(config.agents).length > 0
      ? "Name a reviewer of another family under `roles.reviewers`, give a `family` to each agent that lacks one"
      : `Set a second of ${anthropic}, ${openai} and ${google}`;
  const steps = config.pipeline.map((step) => (step === "review" ? "{ review: { allow_same_family: true } }" : step));
  const plain = steps.every((step) => typeof step === "string") && config.pipeline.includes("review");
  const line = plain ? `, as in ${code(`pipeline: [${steps.join(", ")}]`)}` : "";
  const reviewer = cast(config, providers, { role: "reviewer", avoid: [author] });
  const cost = `The reviewer is then ${code(reviewer?.model ?? reviewer?.name ?? author)}. Models of one family share their blind spots, so it may miss what the author missed.`;
  return `The review needs a second model family, and there is only ${code(author)}. ${remedy}, ${WAIVER}${line}. ${cost}`;
}

function roundOf(context: StepContext, { answers, absent }: Panel, earlier: PanelFinding[]): Round {
  const sha = answers[0]?.run.sha ?? pullOf(context).head;
  const tracked = trackFindings({
    sha,
    sameHeads: context.sameHeads,
    reviews: answers.map(({ by, run }) => ({ ...run.result, by })),
    absentSeats: absent.map(({ seat }) => seat),
    authors: authorFamilies(context.ledger),
    earlier,
  });
  // A round that went back with an earlier gate's failure was never posted, so what it raised is still news.
  const last = entries(context.ledger, "reviewed").at(-1);
  const wasPosted = !last || recorded(context.ledger, last.key.replace("reviewed:", "review:"));
  const unseen = wasPosted ? [] : earlier.filter(({ news }) => news === "raised").map(({ id }) => id);
  const findings = tracked.map((finding): PanelFinding => {
    return finding.status === "open" && unseen.includes(finding.id) ? { ...finding, news: "raised" } : finding;
  });
  const answered = answers.map(({ by, run }) => ({ ...by, summary: clip(run.result.summary, 1000), url: run.url }));
  return { sha, answered, absent, findings };
}

function verdictOf(context: StepContext, id: string, round: Round): Verdict {
  const { findings, answered } = round;
  const reason = `Reviewed by ${listed(new Set(answered.map(({ agent }) => code(agent))))}. ${reviewOutcome(findings)}.`;
  const blocking = findings.filter(blocks);
  const [first] = blocking;
  const record = recordOf(round, entries(context.ledger, "done").find(({ key }) => key === `review:${id}`)?.url);
  if (!first) return pass(reason, { revision: id, value: { findings: findingsForAgents(findings) } }, record);
  if (blocking.some(({ gap }) => !gap)) {
    // An implementer that disputes the findings changes nothing, and that brings them before a person.
    const remedy = "If a finding is wrong, say `/legion dismiss <id> <why>`.";
    const feedback = findingsAsFeedback(findings);
    return { kind: "redo", cause: id, reason, remedy, feedback, evidence: record.evidence, mayAnswer: true };
  }
  const remedy = `Read the files that the review names, then say \`/legion dismiss ${first.id} <why>\`.`;
  return waitForPerson(`${reason} ${first.wordings[0].title}.`, remedy);
}

function recordOf(round: Round, url: string | undefined): GateRecord {
  const { sha, answered, findings } = round;
  const overrules = findings.flatMap(({ id, severity, status, wordings, overrule }) => {
    if (!overrule || severity !== "critical") return [];
    return [{ what: `Critical finding ${id} ${status}: ${wordings[0].title}`, by: overrule.by, why: overrule.why }];
  });
  const sameFamily = { what: "No reviewer of another family", by: "the config", why: "allow_same_family is set" };
  return {
    sha,
    ...reviewRecord(round, url),
    evidence: [
      ...(url ? [{ label: "The review", url }] : []),
      ...answered.map(({ agent, family, focus, url }) => ({ label: `${agent} (${family}, ${focus})`, url })),
    ],
    overrules: answered.some(({ independent }) => independent) ? overrules : [sameFamily, ...overrules],
  };
}
