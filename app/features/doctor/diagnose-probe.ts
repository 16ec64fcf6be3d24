import type { KeyProof } from "../../../action/protocol/messages.ts";
import { PROVIDER_KEYS, PROVIDERS } from "../../../action/protocol/providers.ts";
import type { Config } from "../../engine/config.ts";
import { castingProblem } from "../../engine/stages.ts";
import type { Policies } from "../../engine/step.ts";
import { code } from "../../text/inert.ts";
import { PRIVATE_SOURCE } from "../onboarding/source.ts";
import { diagnoseTrial } from "./diagnose-trial.ts";
import { type Finding, findingsOn, NO_PROBE, notTried } from "./finding.ts";
import { PROBE_MINUTES, type Probe } from "./probes.ts";

interface ProbeFacts {
  probe: Pick<Probe, "refusal" | "wrongClaim" | "providers" | "keys" | "trial" | "sample">;
  /** Undefined while the run is under way, or if it never began. */
  conclusion: string | undefined;
  /** What the job said last. */
  errors: string;
  config: Config | undefined;
  features: Policies;
}

export function diagnoseProbe(facts: ProbeFacts): Finding[] {
  const { ok, failure } = findingsOn("Probe run");
  const { providers, keys, refusal, wrongClaim } = facts.probe;
  if (refusal) {
    const remedy = "Switch Actions on for the repository, and allow the App to start `workflow_dispatch` runs.";
    return [failure(`GitHub refused to start the worker: ${code(refusal)}`, remedy), NO_PROBE];
  }
  if (wrongClaim) {
    const remedy = "Let Legion start the run, from `.github/workflows/legion.yml` on the default branch.";
    return [failure(`The ${code(wrongClaim)} in the run's OIDC token is not what Legion expects.`, remedy), NO_PROBE];
  }
  if (!providers) return [unclaimed(facts), NO_PROBE];
  const proved = ok("A runner reached the App, and its OIDC token was accepted.");
  const { warning: unsure, failure: lacking } = findingsOn("Model keys");
  const known = PROVIDERS.filter((provider) => providers.includes(provider));
  // What the config alone shows has been said of the config.
  const problem =
    facts.config &&
    !castingProblem(facts.config, facts.features) &&
    castingProblem(facts.config, facts.features, known);
  const secrets = "Keys are Actions secrets of the repository, which the workflow passes on by name.";
  return [
    proved,
    ...(keys?.map(diagnoseKey) ?? [unsure("The worker did not try its keys.", "Call the App's own version of it.")]),
    ...(problem ? [lacking(problem, secrets)] : []),
    ...diagnoseTrial(facts),
    notTried(
      "The agents' CLIs, any model that is not named above, MCP servers, `tidy`, `e2e`, CI's own jobs, and any runner but the default one.",
    ),
  ];
}

function unclaimed({ conclusion, errors }: ProbeFacts): Finding {
  const { failure } = findingsOn("Probe run");
  const reach = "that runners can reach the `app-url` in the workflow";
  if (!conclusion)
    return failure(
      `No runner claimed the job in ${PROBE_MINUTES} minutes.`,
      `Check that a runner with the config's label is free, and ${reach}.`,
    );
  if (conclusion === "startup_failure") {
    const remedy = `Check that the repository and ref in its \`uses\` line exist. ${PRIVATE_SOURCE}`;
    return failure("GitHub could not start the workflow.", remedy);
  }
  const says = `The run ended (${code(conclusion)}) without claiming its job.${errors && ` It said ${code(errors)}`}`;
  if (errors.includes("OIDC token is not valid"))
    return failure(says, "Set GITHUB_OIDC_ISSUER to your GitHub's issuer, and check the App's clock.");
  return failure(says, `Read the run's log, and check ${reach}.`);
}

function diagnoseKey(proof: KeyProof): Finding {
  const { provider, outcome, status, agent, federated, exchange } = proof;
  const { ok, warning, failure } = findingsOn("Model keys");
  const secret = code(Object.entries(PROVIDER_KEYS).find(([known]) => known === provider)?.[1] ?? provider);
  const account = code(`providers.${provider}`);
  const name = federated ? `The identity in ${account}` : secret;
  const log = "The run's log has the provider's words.";
  if (proof.subscription) {
    const why = "whose terms do not let Legion pass it on.";
    return failure(`${secret} holds the token of a Claude subscription, ${why}`, "Put an API key there.");
  }
  if (exchange && outcome === "refused") {
    const remedy = `Check ${account}, and that the provider trusts this repository. ${log}`;
    return failure(`The job's OIDC token was refused by ${code(provider)} (HTTP ${status}).`, remedy);
  }
  if (agent) return diagnoseAgent({ ...proof, agent }, { means: federated ? "the job's OIDC token" : secret, log });
  if (outcome === "works") return ok(`${name} is accepted.`);
  if (outcome === "refused") {
    return failure(`${name} was refused (HTTP ${status}).`, federated ? log : "Replace that Actions secret.");
  }
  return status === 0
    ? warning(
        `${name} could not be tried: its provider did not answer.`,
        "Check the runner's network, and any `base_url`.",
      )
    : warning(
        `${name} could not be proved: ${exchange ? "the exchange" : "listing models"} gave HTTP ${status}.`,
        "Ask again later. A key that may not list models can still work.",
      );
}

function diagnoseAgent(
  { provider, agent, outcome, status }: KeyProof & { agent: string },
  { means, log }: { means: string; log: string },
): Finding {
  const { ok, warning, failure } = findingsOn("Model keys");
  const way = provider === "gateway" ? "with no key" : `through ${code(provider)}, with ${means}`;
  const asked = `The model of ${code(agent)}`;
  if (outcome === "works") return ok(`${asked} answered ${way}.`);
  if (status === 0) return failure(`${asked} could not be reached.`, "Check its address and the runner's network.");
  const says = `${asked}, asked ${way}, gave HTTP ${status}.`;
  if (status === 429 || status >= 500) return warning(says, `Ask again later. ${log}`);
  return failure(says, `Check the model's name, and that your account may use it in that region. ${log}`);
}
