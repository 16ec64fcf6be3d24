import { join } from "node:path";
import { Octokit } from "@octokit/rest";
import { onTestFinished } from "vitest";
import { ROUTES } from "../../../action/protocol/messages.ts";
import { systemClock } from "../../../app/clock.ts";
import { startGitHub } from "../../../app/sandbox/github/start.ts";
import { folderWith } from "../../cli/legion.ts";
import { scriptedRunner } from "../../support/scripted-runner.ts";

/** A GitHub with one repository that has never heard of Legion, and the environment of a first start. A probe reports `keys`. */
export async function freshGitHub({ files, appUrl, ...script }) {
  const dir = folderWith();
  const keys = { anthropic: "works", openai: "works" };
  const providers = Object.keys(keys);
  async function work({ job, claim, call }) {
    if (!job.inputs.job.startsWith("probe-")) return undefined;
    const { token } = (await claim({ providers })).body;
    const proofs = providers.map((provider) => ({ provider, outcome: keys[provider], status: 401 }));
    await call(ROUTES.probe, token, { job: job.inputs.job, keys: proofs, trial: { tests: [], confines: true } });
    return { conclusion: "success", log: "" };
  }
  const runner = scriptedRunner({ agents: {}, checkNames: [], providers, work, ...script }, appUrl);
  const github = await startGitHub({ dir: join(dir, "github"), clock: systemClock, runner });
  onTestFinished(() => github.stop());
  await github.createRepository({ fullName: "acme/shop", from: { files } });
  const env = {
    HOST: "127.0.0.1",
    PORT: "0",
    LEGION_DATA_DIR: join(dir, "data"),
    GITHUB_API_URL: github.apiUrl,
    GITHUB_OIDC_ISSUER: github.oidcIssuer,
  };
  return { github, env, keys, admin: new Octokit({ baseUrl: github.apiUrl, auth: github.tokens.admin }).rest };
}

export function newFileLinks(body) {
  return Array.from(body.matchAll(/\]\((\S+\/new\/\S+)\),/g), ([, url]) => url);
}
