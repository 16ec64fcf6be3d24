import { join } from "node:path";
import { Octokit } from "@octokit/rest";
import { onTestFinished } from "vitest";
import { systemClock } from "../../../app/clock.ts";
import { startGitHub } from "../../../app/sandbox/github/start.ts";
import { folderWith } from "../../cli/legion.ts";
import { scriptedRunner } from "../../support/scripted-runner.ts";

/** A GitHub with one repository that has never heard of Legion, and the environment of a first start. */
export async function freshGitHub({ files, appUrl, ...script }) {
  const dir = folderWith();
  const runner = scriptedRunner({ agents: {}, checkNames: [], providers: ["anthropic", "openai"], ...script }, appUrl);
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
  return { github, env, admin: new Octokit({ baseUrl: github.apiUrl, auth: github.tokens.admin }).rest };
}

export function newFileLinks(body) {
  return Array.from(body.matchAll(/\]\((\S+\/new\/\S+)\),/g), ([, url]) => url);
}
