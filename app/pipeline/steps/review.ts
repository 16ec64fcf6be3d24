import { z } from "zod";
import { PROVIDER_KEYS } from "../../../action/protocol/providers.ts";
import type { Finding } from "../../../action/protocol/review.ts";
import type { Config } from "../../config/schema.ts";
import { digest } from "../../digest.ts";
import { findingAsFeedback, reviewHeading, reviewOutcome } from "../../reports/review.ts";
import { code } from "../../text/inert.ts";
import { listed } from "../../text/words.ts";
import { cast, independentOf } from "../casting.ts";
import { authorFamilies } from "../ledger.ts";
import { gateOptions } from "../options.ts";
import { defineStep, pullOf, untilDone } from "../step.ts";
import { pass } from "../verdict.ts";
import { workAll } from "../work.ts";

const WAIVER = "or set `allow_same_family: true` on the `review` step";

function reviewerSeats(config: Config, authors: string[]) {
  const seats = config.roles.reviewers ?? [{ agent: undefined, focus: "general" }];
  return seats.map(({ agent, focus }) => ({ role: "reviewer" as const, agent, focus, avoid: authors }));
}

export const review = defineStep({
  name: "review",
  options: gateOptions({ allow_same_family: z.boolean().default(false) }),
  needs: ["change"],
  uses: ["requirements"],
  provides: "review",
  returns: { to: "change", rounds: 3 },
  survives: ["base-merge", "lessons"],
  seats: (config) => reviewerSeats(config, [cast(config, undefined, { role: "implementer" })?.family ?? ""]),

  problem({ config, options, providers }) {
    const author = cast(config, providers, { role: "implementer" })?.family;
    if (!author || options.allow_same_family) return undefined;
    if (reviewerSeats(config, [author]).some((seat) => independentOf([author], cast(config, providers, seat))))
      return undefined;
    const { anthropic, openai, google } = PROVIDER_KEYS;
    const remedy =
      Object.keys(config.agents).length > 0
        ? "Name a reviewer of another family under `roles.reviewers`, give a `family` to each agent that lacks one"
        : `Set a second of ${anthropic}, ${openai} and ${google}`;
    return `The review needs a second model family, and there is only ${code(author)}. ${remedy}, ${WAIVER}.`;
  },

  decide(context) {
    const { head } = pullOf(context);
    const authors = authorFamilies(context.ledger);
    const progress = workAll(
      context,
      reviewerSeats(context.config, authors).map((seat, index) => ({
        ...seat,
        variant: digest(index, seat.focus, cast(context.config, undefined, seat)),
        judgesHead: true,
        readOnly: true,
      })),
    );
    if ("verdict" in progress) return progress.verdict;

    const { runs } = progress;
    const round = digest(runs.map((run) => run.id));
    const independent = runs.some((run) => independentOf(authors, run.agent));
    if (!independent && !context.options.allow_same_family) {
      const reason = `Every reviewer is of a family that wrote the change (${listed(authors.map(code))}).`;
      const remedy = `Name a reviewer of another family under \`roles.reviewers\`, ${WAIVER}.`;
      return { kind: "escalate", cause: round, reason, remedy };
    }

    const findings = runs.flatMap((run): Finding[] => run.result.findings);
    const critical = findings.filter((finding) => finding.severity === "critical");
    const sha = runs[0]?.sha ?? head;
    const title = reviewOutcome(findings);
    const heading = reviewHeading({ runs, sha, title, independent });
    const passed = critical.length === 0;
    const posting = untilDone(context, "Posting the review.", [
      { kind: "review", key: `review:${round}`, sha, heading, findings, whole: runs[0]?.url },
      {
        kind: "check",
        key: `check:${round}:${head}`,
        name: "legion/review",
        sha: head,
        passed,
        title,
        summary: heading,
      },
    ]);
    if (posting) return posting;

    const reason = `Reviewed by ${listed(runs.map((run) => code(run.agent?.name ?? "")))}. ${title}.`;
    if (passed) return pass(reason, { revision: round, value: { findings } });
    return { kind: "redo", cause: round, reason, feedback: findings.map(findingAsFeedback) };
  },
});
