import { unless } from "../../github/errors.ts";
import { MAX_BODY } from "../../github/threads.ts";
import type { CheckEffects } from "../../pipeline/checks/types.ts";
import { READY_CHECK } from "../../pipeline/merging/ready.ts";
import { shorten } from "../../text/shorten.ts";
import type { Handler, Handlers } from "./handler.ts";
import { QUEUE_HANDLERS } from "./queue.ts";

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

const readiness: Handler<"readiness"> = {
  // The branch may require this check, and then it changes whether the pull request is blocked.
  movesBranch: true,

  async send(pass, effect, basis) {
    await check.send(pass, { ...effect, kind: "check", name: READY_CHECK }, basis);
    return { kind: "readiness", sha: effect.sha, passed: effect.passed };
  },

  async find(pass, effect) {
    const found = await check.find?.(pass, { ...effect, kind: "check", name: READY_CHECK });
    return found && { kind: "readiness", sha: effect.sha, passed: effect.passed };
  },
};

const rerun: Handler<"rerun"> = {
  async send({ api }, { sha, run, checks }) {
    const again = api.octokit.rest.actions.reRunWorkflowFailedJobs({ ...api.repo, run_id: run });
    return { kind: "rerun", sha, checks, refused: !(await unless([403, 404], again)) };
  },

  async find({ api }, { sha, run, attempt, checks }) {
    const { data } = await api.octokit.rest.actions.getWorkflowRun({ ...api.repo, run_id: run });
    return (data.run_attempt ?? 1) > attempt ? { kind: "rerun", sha, checks } : undefined;
  },
};

export const CHECK_HANDLERS: Handlers<keyof CheckEffects> = { check, readiness, rerun, ...QUEUE_HANDLERS };
