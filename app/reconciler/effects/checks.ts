import { workflowRunsOf } from "../../github/checks.ts";
import { unless } from "../../github/errors.ts";
import { MAX_BODY } from "../../github/threads.ts";
import type { CheckEffects } from "../../pipeline/checks/types.ts";
import { shorten } from "../../text/shorten.ts";
import type { Handler, Handlers } from "./handler.ts";

const check: Handler<"check"> = {
  async send({ api }, { key, name, sha, passed, title, summary }) {
    const { data } = await api.octokit.rest.checks.create({
      ...api.repo,
      name,
      head_sha: sha,
      external_id: key,
      conclusion: passed ? "success" : "failure",
      output: { title, summary: shorten(summary, MAX_BODY) },
    });
    return { kind: "done", url: data.html_url ?? undefined };
  },

  async find({ api }, { key, name, sha }) {
    const { data } = await api.octokit.rest.checks.listForRef({ ...api.repo, ref: sha, check_name: name });
    return data.check_runs.some((run) => run.external_id === key) ? { kind: "done" } : undefined;
  },
};

/** Where Legion cannot run it again, as with another CI's check, the step's wait asks a person to. */
const rerun: Handler<"rerun"> = {
  async send({ api }, { sha, suite, checks }) {
    const workflow = (await workflowRunsOf(api, sha)).find((run) => run.check_suite_id === suite);
    if (workflow && workflow.status !== "completed") throw new Error("Other jobs of its workflow are still running.");
    const again = workflow && api.octokit.rest.actions.reRunWorkflowFailedJobs({ ...api.repo, run_id: workflow.id });
    if (again) await unless([403, 404], again);
    return { kind: "rerun", sha, checks };
  },

  // A doubt counts as done: a check that was not run again ends in a wait with a deadline, never in a loop.
  async find({ api }, { sha, suite, checks }) {
    const workflow = (await workflowRunsOf(api, sha)).find((run) => run.check_suite_id === suite);
    return (workflow?.run_attempt ?? 1) > 1 ? { kind: "rerun", sha, checks } : undefined;
  },
};

export const CHECK_HANDLERS: Handlers<keyof CheckEffects> = { check, rerun };
