import { CONFIG_PATHS } from "../../config/schema.ts";
import { castingProblem, stagesOf } from "../../engine/stages.ts";
import type { Policies } from "../../engine/step.ts";
import { unless } from "../../github/errors.ts";
import type { LoadedConfig } from "../../runtime/default-branch.ts";
import type { Services } from "../../runtime/services.ts";
import type { RepositoryRef } from "../../store/repositories.ts";
import { code, fenced } from "../../text/inert.ts";
import { count } from "../../text/words.ts";

const CONFIG_CHECK = "legion/config";

/** Judges the config of a pull request that changes it. That config is only read: it rules nothing until it is merged. */
export async function checkConfigChange(services: Services, given: { repo: RepositoryRef; number: number }) {
  const api = await services.github.repo(given.repo);
  const { pulls, checks } = api.octokit.rest;
  const named = { ...api.repo, pull_number: given.number };
  const pull = (await unless([404], pulls.get(named)))?.data;
  if (pull?.state !== "open") return;
  const files = await api.octokit.paginate(pulls.listFiles, { ...named, per_page: 100 });
  const touched = files.flatMap((file) => [file.filename, file.previous_filename]);
  if (!CONFIG_PATHS.some((path) => touched.includes(path))) return;

  const head_sha = pull.head.sha;
  const { data } = await checks.listForRef({ ...api.repo, ref: head_sha, check_name: CONFIG_CHECK });
  // A neutral one only says that the pull request is not Legion's.
  if (data.check_runs.some((run) => `${run.app?.slug}[bot]` === api.legion && run.conclusion !== "neutral")) return;
  const verdict = configVerdict(await services.defaultBranches.config(api, head_sha), services.features);
  await checks.create({ ...api.repo, name: CONFIG_CHECK, head_sha, ...verdict });
}

function configVerdict(loaded: LoadedConfig, features: Policies) {
  if (!loaded.ok) {
    const { path, errors } = loaded;
    const annotations = errors.map(({ line, message }) => ({
      path,
      start_line: line,
      end_line: line,
      annotation_level: "failure" as const,
      message,
    }));
    const list = fenced(errors.map(({ line, message }) => `${path}:${line}: ${message}`).join("\n"));
    const summary = `Merged as it is, this would pause Legion here. \`legion config check\` tells the same in a checkout.\n\n${list}`;
    return { conclusion: "failure", output: { title: count(errors.length, "error"), summary, annotations } } as const;
  }
  const problem = castingProblem(loaded.config, features);
  if (problem) return { conclusion: "failure", output: { title: "No task could finish", summary: problem } } as const;
  const steps = stagesOf(loaded.config, features).map(({ name }) => code(name));
  const title = loaded.path ? "The config is valid" : "Legion's defaults will apply";
  return { conclusion: "success", output: { title, summary: `The pipeline: ${steps.join(" → ")}.` } } as const;
}
