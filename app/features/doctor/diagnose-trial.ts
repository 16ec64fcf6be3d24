import type { TestRun } from "../../../action/protocol/proof.ts";
import type { Config } from "../../engine/config.ts";
import { code } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { count } from "../../text/words.ts";
import { type Finding, findingsOn, notTried } from "./finding.ts";
import type { Probe } from "./probes.ts";

const QUOTED_CHARACTERS = 900;
const LOG = "The probe run's log has the whole output.";

export interface TrialFacts {
  probe: Pick<Probe, "trial" | "sample">;
  /** Undefined while the run is under way. */
  conclusion: string | undefined;
  config: Config | undefined;
}

/** The start says what ran, and the end why it failed. */
function quoted(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  const start = QUOTED_CHARACTERS / 3;
  return code(line.length > QUOTED_CHARACTERS ? `${clip(line, start)} ${line.slice(start - QUOTED_CHARACTERS)}` : line);
}

export function diagnoseTrial({ probe: { trial, sample }, conclusion, config }: TrialFacts): Finding[] {
  const { ok, warning, failure } = findingsOn("Set-up");
  const neither = "`setup` and the test command were not tried";
  if (!config) return [warning(`${neither}, as the config is not valid.`, "Correct it, and ask again.")];
  if (!trial && conclusion === "success")
    return [warning(`${neither}, as this worker cannot.`, "Call the App's own version of it.")];
  if (!trial) {
    const how = conclusion ? `ended (${code(conclusion)})` : "ran out of time";
    return [failure(`The run ${how} before it had finished \`setup\` and the tests.`, "Read the run's log.")];
  }
  const isolation = trial.confines
    ? []
    : [
        findingsOn("Isolation").warning(
          "The runner allows no process namespace, so an agent with a shell could read the model keys.",
          "Use a Linux runner that allows user namespaces. On Ubuntu, set `kernel.apparmor_restrict_unprivileged_userns=0`.",
        ),
      ];
  if (trial.failure !== undefined) {
    const remedy = `Correct \`setup\` in the config, or what it needs. ${LOG}`;
    const says = `No agent could start: ${quoted(trial.failure)}`;
    return [failure(says, remedy), notTried("The test command, which needs `setup`."), ...isolation];
  }
  const commands = config.setup.length;
  return [
    ok(commands > 0 ? `\`setup\` ran on the default branch: ${count(commands, "command")}.` : "There is no `setup`."),
    ...trial.tests.map(diagnoseTests),
    ...leftOut(trial.tests.length, sample),
    ...isolation,
  ];
}

function diagnoseTests({ outcome, command, output }: TestRun): Finding {
  const { ok, warning, failure } = findingsOn("Tests");
  const shown = code(clip(command, 160));
  if (outcome === "passed") return ok(`${shown} passes on the default branch.`);
  if (outcome === "timed-out")
    return warning(
      `${shown} ran out of time.`,
      `If it hangs, mend that; if not, raise \`tdd.timeout_minutes\`. ${LOG}`,
    );
  const how = { failed: "fails", broken: "cannot start", empty: "finds no test" }[outcome];
  const remedy = `Have \`setup\` install what it needs, correct \`tdd.command\` or \`tdd.projects\`, or mend the tests. ${LOG}`;
  return failure(`${shown} ${how} on the default branch: ${quoted(output)}`, remedy);
}

function leftOut(suitesRun: number, sample: Probe["sample"]): Finding[] {
  if (!sample?.suites.length) return [notTried("The test command: there is no `tdd` step, or no test file for it.")];
  const rest = sample.found - sample.suites.slice(0, suitesRun).reduce((sum, files) => sum + files, 0);
  return rest > 0 ? [notTried(`${rest} of the ${count(sample.found, "test file")}.`)] : [];
}
