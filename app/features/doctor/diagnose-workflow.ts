import { z } from "zod";
import { PROVIDER_KEYS } from "../../../action/protocol/providers.ts";
import { code } from "../../text/inert.ts";
import { listed } from "../../text/words.ts";
import { readWorkflow, type Workflow } from "../checks/workflows/file.ts";
import type { Link } from "../onboarding/pull-text.ts";
import { CALLER_PATH } from "../onboarding/workflows.ts";
import { type Finding, findingsOn, orElse } from "./finding.ts";

export interface WorkflowFacts {
  /** The caller workflow on the default branch. */
  text: string | undefined;
  /** As Actions has it, such as `active` or `disabled_manually`. */
  state: string | undefined;
  publicUrl: string | undefined;
  source: string | undefined;
  /** The set-up pull request, while it is open. */
  proposed?: Link;
  /** Opens the file on the default branch, ready to commit. */
  add?: Link;
  edit?: Link;
  /** The config has a way to a model that needs no key. */
  keyless?: boolean;
}

const { ok, warning, failure } = findingsOn("Workflow");
const FILE = code(CALLER_PATH);
const REWRITE = "Delete the file, and let `legion init` write it anew.";
const WORKER = /^([^/]+\/[^/]+)\/\.github\/workflows\/worker\.yml@(.+)$/;

const Inputs = z.object({ job: z.unknown().nonoptional(), runner: z.unknown().nonoptional() });
const Granted = z.union([
  z.literal("write-all"),
  z.object({ "id-token": z.literal("write"), contents: z.enum(["read", "write"]) }),
]);

export function diagnoseWorkflow(facts: WorkflowFacts): Finding[] {
  if (facts.text === undefined) return [absent(facts)];
  const workflow = readWorkflow(facts.text);
  if (!workflow) return [failure(`${FILE} is not a valid workflow.`, REWRITE)];
  const job = Object.values(workflow.jobs).find(({ uses }) => WORKER.test(uses ?? ""));
  if (!job) return [failure(`${FILE} does not call Legion's \`worker.yml\`.`, REWRITE)];

  const called = job.uses?.replace(WORKER, "$1@$2") ?? "";
  const grant = "Give its job `permissions: { contents: read, id-token: write }`.";
  return orElse(
    [
      facts.state?.startsWith("disabled") &&
        failure(`${FILE} is disabled.`, "Enable it on the repository's Actions tab."),
      !Inputs.safeParse(workflow.on.workflow_dispatch?.inputs).success &&
        failure(`${FILE} lacks \`workflow_dispatch\` with the inputs \`job\` and \`runner\`.`, REWRITE),
      !Granted.safeParse(job.permissions ?? workflow.permissions).success &&
        failure("The worker may not read the code, or may not prove who it is.", grant),
      !workflow["run-name"].includes("inputs.job") &&
        warning(
          "A run's name lacks its job's id, so a lost run cannot be found.",
          `Put \`inputs.job\` in \`run-name\`.`,
        ),
      wrongAddress(job, facts),
      !facts.keyless && keysWithheld(job),
      facts.source !== undefined &&
        called !== facts.source &&
        warning(
          `The worker is ${code(called)}, and the App is ${code(facts.source)}.`,
          `Change the \`uses\` line in ${FILE} to the App's version.`,
          facts.edit,
        ),
    ],
    ok(`${FILE} calls ${code(called)}.`),
  );
}

function absent({ proposed, add }: WorkflowFacts): Finding {
  const says = `The default branch has no ${FILE}.`;
  if (proposed) return failure(says, "Add it by the link in the set-up pull request, and merge that.", proposed);
  return failure(
    says,
    `Commit it there. \`legion init\` writes it${add ? ", and this link opens it ready" : ""}.`,
    add,
  );
}

type Job = Workflow["jobs"][string];

function wrongAddress(job: Job, { publicUrl, edit }: WorkflowFacts): Finding | undefined {
  const given = String(job.with["app-url"] ?? "").replace(/\/+$/, "");
  const remedy = `Set \`app-url\` in ${FILE} to ${publicUrl ? code(publicUrl) : "the App's address"}.`;
  if (!given) return failure("The worker is not told where the App is.", remedy, edit);
  if (!publicUrl || given === publicUrl || given.includes("${{")) return undefined;
  // Runners on a private network may rightly use another name for it, which the probe run settles.
  return warning(`The worker calls ${code(given)}, which is not this App's public address.`, remedy, edit);
}

function keysWithheld({ secrets }: Job): Finding | undefined {
  const names = Object.values(PROVIDER_KEYS);
  if (secrets === "inherit" || names.some((name) => name in secrets)) return undefined;
  return warning("The worker is passed no model key.", `Pass ${listed(names.map(code))} under \`secrets\` in ${FILE}.`);
}
